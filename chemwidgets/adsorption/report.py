"""A campaign's report."""

from contextlib import suppress
from typing import Any

import chemwidgets.adsorption.findings as findings
import chemwidgets.adsorption.plots as plots
import chemwidgets.adsorption.tables as tables
from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.candidates import Composition
from chemwidgets.adsorption.campaign.protocols import PAC_GOAL
from chemwidgets.adsorption.campaign.swings import Swing
from chemwidgets.adsorption.code import CampaignCode
from chemwidgets.adsorption.models.published import betas
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import writing_script

_FITS_IN_CONVERGENCE = 12  # a campaign that was just loaded must make each again
_STUDY = "Mukherjee et al. (Digital Discovery, 2023, doi:10.1039/d3dd00106g)"


def describe(
    campaign: Campaign,
    *,
    gas: str | None = None,
    composition: Composition = None,
    temperature: float | None = None,
    pressure: float | None = None,
    swing: Swing | None = None,
) -> Document:
    """The report of a campaign as it is at this call, with its figures for one gas and at these conditions."""
    campaign = campaign.copy()
    if not campaign.has_model:
        raise InputError("There is nothing to report yet: each species needs a result first.")
    where: dict[str, Any] = {"composition": composition, "temperature": temperature}
    finding, drawn = [campaign.verdict, *findings.steps(campaign, **where)], list[Figure]()
    if campaign.candidates.can_map:
        drawn.append(plots.maps(campaign, gas=gas, **where, pressure=pressure))
    drawn.append(plots.isotherms(campaign, composition=composition, temperature=temperature))
    with suppress(InputError):  # one gas, or no molar mass
        finding.append(findings.selectivity(campaign, **where))
        drawn.append(plots.selectivity(campaign, **where, pressure=pressure))
    with suppress(InputError):  # one temperature
        drawn.append(plots.heat(campaign, **where))
    exhibits = [tables.scores(campaign)]
    if campaign.pure:
        drawn.append(plots.pure(campaign))
        exhibits.append(tables.pure_fits(campaign))
    if campaign.fit_sizes:
        drawn.append(plots.convergence(campaign, most_fits=_FITS_IN_CONVERGENCE))
        exhibits.append(tables.results(campaign))
    with writing_script():
        code = [CampaignCode(campaign).text, "print(campaign)\n"]
        code += [figure_code(each, each.file_name("png")) for each in drawn]
    if swing is not None:
        finding += findings.swing(swing)
        drawn.append(plots.swing(swing))
        exhibits.append(tables.swing(swing))
    data = campaign.data_caption
    return Document(
        title=f"Active learning of {listing(campaign.species)} adsorption",
        caption=Caption(data.data, ", ".join([data.response, *data.held])),
        finding=" ".join(finding),
        reading=campaign.reading,
        method=" ".join([_sampling(campaign), _model(campaign), _scoring(campaign)]),
        figures=drawn,
        tables=exhibits,
        notes=[*campaign.notes, *findings.gap(campaign, **where)],
        python="\n".join(code) + "\n",
    )


def _sampling(campaign: Campaign) -> str:
    """A record does not say who chose each point, so this tells what the protocol proposes."""
    if campaign.protocol == "published":
        rule = (
            f"The protocol of {_STUDY} proposes, after a fixed starting design, the candidate with the largest "
            "predictive standard deviation for the gas of larger relative uncertainty."
        )
    elif campaign.protocol == "random":
        rule = f"The protocol proposes candidates in random order (seed {campaign.seed})."
    else:
        start = f"a Latin hypercube of {campaign.n_starting} points (seed {campaign.seed}), and then "
        rule = (
            f"The protocol proposes {start * bool(campaign.n_starting)}the "
            "candidate that most reduces the expected relative error over the grid, an integrated variance criterion "
            "(Cohn, Neural Networks, 1996)."
        )
    origin = ", looked up in a table that holds the true values" if campaign.is_replay else ""
    return f"Uptakes over {findings.extent(campaign)} were learned from {campaign.n_points} results{origin}. {rule}"


def _model(campaign: Campaign) -> str:
    if campaign.protocol == "published":
        return (
            f"Each gas's log10 uptake was fitted by an isotropic Gaussian process with the kernel "
            f"{campaign.kernel or 'rbf'} and a noise variance of 0.0001, by maximum marginal likelihood. The stopping "
            f"rule asks for a perceived accuracy (PAC) of {figures(PAC_GOAL)}% for every gas."
        )
    trend = (
        f"The trend was ideal adsorbed solution theory on the pure isotherms of {listing(campaign.pure)}, with "
        "Margules and packing terms to first order. It was fitted, and its "
        if campaign.pure
        else f"A {'competitive ' * (len(campaign.species) > 1)}dual-site Langmuir isotherm, with a Hill site for each "
        "step that raised the evidence, was fitted as a trend, and its "
    )
    return trend + (
        "residuals in ln uptake by a Gaussian process (Rasmussen and Williams, 2006) with Matérn 5/2 and 3/2 kernels, "
        "whose hyperparameters maximise the marginal likelihood under log-normal priors. In a mixture, a local "
        "Matérn 1/2 term is added around any result that shows a jump. Noise follows any stated "
        "error bars. Intervals are for a new simulation, and are rescaled by leave-one-out errors. The stopping rule "
        f"asks for an estimated mean relative error within {figures(campaign.target)}% for every gas in three "
        "successive fits, unless the simulations themselves scatter by more."
    )


def _scoring(campaign: Campaign) -> str:
    pac = (
        "PAC is the share of the candidates at which the standard deviation of log10 uptake is at most "
        f"{percent(betas(campaign.candidates.points)[1])} of its mean"
    )
    if not campaign.is_replay:
        return f"{pac}, after {_STUDY}. The errors are the model's own estimates."
    return (
        f"{pac}, and the true mean relative error is the mean of |predicted − true| / (true + 0.001) over the whole "
        f"table, both after {_STUDY}."
    )
