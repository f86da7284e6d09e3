"""A campaign: how one is made, saved and opened again. What it does is in `facets`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from chemwidgets.adsorption.campaign.facets.runner import Runner
from chemwidgets.adsorption.campaign.oracles import Oracle
from chemwidgets.adsorption.campaign.protocols import ProtocolName
from chemwidgets.adsorption.campaign.saving import (
    Settings,
    read_settings,
    saved_choices,
    saved_isotherms,
    write_settings,
)
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.sheets import Sheet, open_table
from chemwidgets.adsorption.pure.mixing import Pure
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, Source
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import TableSource


class Campaign(Runner):
    """Learn the uptakes of up to four gases over a table of candidates, from as few simulations as will do.

    Results come from an oracle through `run`, or from anywhere through `ask` and `tell`.

    Parameters
    ----------
    candidates : path or DataFrame
        The conditions to choose from, as from `grid`.
    species : sequence of str, optional
        The gases. By default those that the table names.
    oracle : callable, optional
        From a `Point` to an uptake for each gas, or to a mapping with keys such as "CO2" and "CO2_error". None, NaN
        or `SimulationFailed` is a failed run. Any other exception stops `run`, and the finished points are kept.
    protocol : {"default", "published", "random"}
        How points are chosen. "published" is the protocol of Mukherjee et al. (2023), for one gas or two.
    kernel : str, optional
        For "published" alone: a sum of up to three of "rbf", "rq" and "matern", such as "rbf+rq". None is "rbf".
    seed : int
        For the starting points.
    target : float
        The mean relative error at which to stop, in %, from 0.25 to 100.
    initial : path or DataFrame, optional
        Results that are already known, on the grid or off it.
    pure : mapping, optional
        Pure isotherms of some gases or of all, by name, as `iast` takes them. The model then starts from their ideal
        solution.
    unit : str, optional
        That of the uptakes: by default the table's, the pure isotherms' or the first results', or else mg/g.
    molar_masses : mapping or sequence, optional
        In g/mol, for a gas whose name is neither a formula nor a common one.
    pressure_unit : str, optional
        That of pressures whose headings state none, such as "bar".
    roles, units : mapping, optional
        By a column's name, where `reading` shows a wrong guess, as in `{"Pe": "pressure"}` and `{"T": "°C"}`.
    only : mapping, optional
        Picks one material or branch, as in `{"MOF": "A"}`. None takes a column's levels for repeats.
    replay : bool
        Whether the table holds the uptakes: see `from_ground_truth`.

    Attributes
    ----------
    data_name : str
        What captions and reports call the data: the table's file, unless you set it.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> gases = ["CO2", "CH4", "N2"]
    >>> candidates = adsorption.grid((1e4, 1e6, 5), adsorption.simplex(gases, 4), 300)
    >>> adsorption.Campaign(candidates, gases, adsorption.EXAMPLE_TERNARY).run(8).n_points
    8
    """

    plot = Plots(
        "chemwidgets.adsorption.plots", "uptake", "maps", "isotherms", "selectivity", "convergence", "heat", "pure"
    )
    _describe = "chemwidgets.adsorption.report:describe"

    def __init__(
        self,
        candidates: TableSource,
        species: Sequence[str] | None = None,
        oracle: Oracle | None = None,
        *,
        protocol: ProtocolName = "default",
        kernel: str | None = None,
        seed: int = 0,
        target: float = 5.0,
        initial: TableSource | None = None,
        pure: Pure | None = None,
        unit: str | None = None,
        molar_masses: Mapping[str, float] | Sequence[float] | None = None,
        pressure_unit: str | None = None,
        roles: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        only: Mapping[str, str | None] | None = None,
        replay: bool = False,
    ) -> None:
        if oracle is not None and not callable(oracle):
            raise InputError("An oracle is a function of a point. To replay a table, use Campaign.from_ground_truth.")
        start = None if initial is None else open_table(initial)
        table, choices = open_table(candidates), Choices.of(roles=roles, units=units, only=only)
        for_table, for_start = choices.shared(table, start)
        with choices.kept_in_answers():
            super().__init__(
                Sheet(table, species, molar_masses, for_table, pressure_unit),
                protocol,
                kernel,
                seed,
                target,
                unit,
                replay,
                pure,
            )
            self.oracle, self._pressure_unit = oracle, pressure_unit
            if start is not None:
                self.tell(start, **vars(for_start))

    @classmethod
    def from_ground_truth(cls, table: TableSource, **options: Any) -> Self:
        """Replay a table that holds every uptake. The model sees a row only when it acquires it.

        Parameters
        ----------
        table : path or DataFrame
            The candidates, with their uptakes and any error bars.
        **options
            Any keyword of `Campaign`, such as `seed` or `target`.

        Returns
        -------
        Campaign
            A replay with no points yet. Call `run` on it.
        """
        return cls(table, replay=True, **options)

    @property
    def settings(self) -> Settings:
        """All that a saved campaign holds.

        :meta private:
        """
        fields: dict[str, Any] = dict(
            table=self.candidates.sheet.source,
            **vars(self.candidates.sheet.choices),
            species=self.species,
            replay=self.is_replay,
            protocol=self.protocol,
            kernel=self.kernel,
            seed=self.seed,
            target=self.target,
            unit=self._unit,
            molar_masses=self.molar_masses,
            pure={gas: isotherm.table for gas, isotherm in self.pure.items()},
            pure_models={gas: isotherm.model for gas, isotherm in self.pure.items() if isotherm.model},
            results=self.results if self._record.rows else None,
            pending=tuple(self._record.pending.items()),
        )
        return Settings(**fields)

    def save(self, path: FilePath) -> None:
        """Write the campaign, but not its oracle, to one JSON file, which the dashboard opens too.

        Parameters
        ----------
        path : path
            The file, which is replaced if it exists.
        """
        write_settings(self.settings, path)

    @classmethod
    def load(cls, source: Source, oracle: Oracle | None = None) -> Self:
        """Open a campaign that `save` or the dashboard wrote.

        Parameters
        ----------
        source : path or bytes
            The JSON file.
        oracle : callable, optional
            For `run`, since an oracle is never saved.

        Returns
        -------
        Campaign
            It goes on exactly as the saved one would have.
        """
        options = dict(read_settings(source))
        table, results, pending = (options.pop(name) for name in ("table", "results", "pending"))
        said = saved_choices(table, options["species"], options["unit"], *map(options.pop, ("roles", "units", "only")))
        options["pure"] = saved_isotherms(
            options["pure"], options.pop("pure_models"), options["unit"], options["molar_masses"]
        )
        return cls(table, oracle=oracle, **options, **said).restored(results, pending)
