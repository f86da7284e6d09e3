"""A model's report."""

from collections.abc import Mapping

import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import variable, writing_script
from chemwidgets.molecules import exhibits, plots
from chemwidgets.molecules.analysis.evaluation import ClassEvaluation, Evaluation
from chemwidgets.molecules.code import model_code
from chemwidgets.molecules.learners.forest import Blend
from chemwidgets.molecules.learners.huckel_network import HuckelNetwork
from chemwidgets.molecules.models import Classifier, Model
from chemwidgets.molecules.wording import amount

_MOST_ALIKE = 5
_MORGAN = "Rogers and Hahn, J. Chem. Inf. Model. 2010, 50, 742"
_FEATURES = {
    "bits": f"256 Morgan bits of radius 1 with feature invariants ({_MORGAN})",
    "morgan": f"counts of up to 2,048 of the commonest Morgan fragments of radius 2 ({_MORGAN})",
    "descriptors": "standardised descriptors of size and composition",
    "rdkit": "RDKit's general descriptors and counts of ionisable groups, standardised",
    "huckel": "the standardised gap and frontier levels of a Hückel model with Streitwieser's parameters",
}
_CONDITIONS = {"number": "a number", "level": "named levels", "SMILES": "structures"}
_SPLITS = {"random": "at random", "scaffold": "by generic scaffold (Bemis and Murcko, J. Med. Chem. 1996, 39, 2887)"}


def describe(
    model: Model, evaluation: Evaluation | None = None, baselines: Mapping[str, Evaluation] = {}, split: str = "random"
) -> Document:
    """The contents of a model's report. An `evaluation` of its recipe, on a `split` of that kind, is added to them."""
    has_errors = bool(len(model.held_out.rows))
    if isinstance(model, Classifier):
        shown: list[Figure] = [plots.roc(model), plots.precision_recall(model), plots.calibration(model)]
    else:
        shown = [plots.held_out(model), *([plots.residuals(model)] if has_errors else ())]
    shown.append(plots.spread(model))
    tables = [exhibits.scores(model, evaluation, baselines), *([exhibits.held_out_misses(model)] if has_errors else ())]
    tables += exhibits.row_checks(model)
    with writing_script():
        lines = [model_code(model), f"print({variable('model', model)}.verdict)"]
        lines += [figure_code(figure, figure.file_name("png")) for figure in shown]
    finding, method = model.verdict, _method(model)
    if evaluation:
        is_classes = isinstance(evaluation, ClassEvaluation)
        score = evaluation.score_in_words if is_classes else f"an RMSE of {amount(evaluation.rmse, model.unit)}"
        finding += f" Refitted without a test set of {evaluation.test.size_in_words}, it predicts those with {score}."
        method += f" The test set was drawn {_SPLITS[split]}, with the forms of each structure kept on one side."
        shown.insert(1, plots.roc(evaluation) if isinstance(evaluation, ClassEvaluation) else plots.parity(evaluation))
    title, code = f"A model of {model.target} from molecular structure", "\n".join(lines) + "\n"
    return Document(title, model.caption, finding, _reading(model), method, shown, tables, model.notes, code)


def _reading(model: Model) -> pd.DataFrame:
    """Many columns that were read alike, such as the practical's 256 bits, share a row."""
    reading = model.reading
    groups = (rows for _, rows in reading.groupby(reading.columns.tolist(), sort=False))
    return pd.concat(
        rows if len(rows) <= _MOST_ALIKE else rows.head(1).rename({rows.index[0]: listing(rows.index, 3)})
        for rows in groups
    )


def _method(model: Model) -> str:
    salts = "Salts were kept whole" if model.predictor.salts == "keep" else "Each was reduced to its neutral parent"
    sentences = [
        f"The SMILES of {model.n_molecules:,} rows were parsed with RDKit. {salts}, and stereochemistry was ignored.",
        _default(model) if model.recipe.is_default else _estimator(model),
    ]
    if model.predictor.is_log:
        sentences.append("The fit was to the target's logarithm, so predictions are medians.")
    if model.conditions:
        kinds = (f"{each.name} (as {_CONDITIONS[each.kind]})" for each in model.conditions.columns)
        sentences.append(f"The model was also given {listing(kinds)}.")
    if model.sides.any():
        sentences.append(_bounds(model))
    if model.classes:
        sentences.append("Its scores were made probabilities by Platt scaling, fitted to those held-out scores.")
    else:
        sentences.append(
            "Prediction intervals are normalised conformal intervals from those held-out errors (Papadopoulos et al., "
            "J. Artif. Intell. Res. 2011, 40, 815), which widen with the rarity of a molecule's fragments."
        )
    return " ".join([*sentences, f"The random seed was {model.recipe.seed}."])


def _bounds(model: Model) -> str:
    if not model.recipe.is_default:
        how = "were replaced by their expectations under a Gaussian process"
    elif isinstance(model.predictor.learner, HuckelNetwork):
        how = "counted as errors only on their wrong side"
    else:
        how = "entered the likelihood as censored values, by expectation propagation"
    return f"Bounds {how}, and the RMSE is the maximum-likelihood estimate of a Tobit model."


def _default(model: Model) -> str:
    opening = f"The target, {model.label}, was modelled by {model.method}."
    if "textbook" not in model.method:
        opening += " The Hückel parameters were fitted by Levenberg-Marquardt, under Gaussian priors."
    if isinstance(model.predictor.learner, HuckelNetwork):
        return (
            f"{opening} The network learnt the remaining error from orbital-weighted fragment counts, with Adam "
            "(Kingma and Ba, ICLR 2015). Errors were measured on a random set of molecules that it was not fitted to."
        )
    general = ", general descriptors" * bool(model.predictor.features)
    is_blend = isinstance(model.predictor.learner, Blend)
    forest = ", blended with the out-of-bag predictions of a random forest (Breiman, Mach. Learn. 2001, 45, 5)"
    return (
        f"{opening} Its kernels compare the linearised Hückel model, frontier levels, composition{general} and "
        "fragment counts, with weights that maximise the marginal likelihood (Rasmussen and Williams, Gaussian "
        "Processes for Machine Learning, 2006). Repeats of a structure were averaged. Errors are those of "
        f"predictions with each structure left out in turn{forest * is_blend}; the weights were not chosen "
        "anew for each."
    )


def _estimator(model: Model) -> str:
    recipe = model.recipe
    library = " in scikit-learn (Pedregosa et al., J. Mach. Learn. Res. 2011, 12, 2825)" * recipe.is_named
    penalty = f" with a penalty (alpha) of {figures(recipe.penalty)}, the same in every fold," if recipe.penalty else ""
    most = recipe.kind.most_rows
    sample = f" Each fit used a random {most:,} molecules." if most and model.n_molecules > most else ""
    is_partial = 0 < len(model.held_out.rows) < model.n_molecules
    folds = f"on the {len(model.held_out.rows):,} rows in the first folds of a" if is_partial else "by"
    return (
        f"The target, {model.label}, was modelled{library} by the estimator '{recipe.kind.title}'{penalty} on "
        f"{listing(_FEATURES[name] for name in recipe.features)}.{sample} Errors were measured {folds} five-fold "
        "cross-validation, with the forms of each structure kept in one fold."
    )
