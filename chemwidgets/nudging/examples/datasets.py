"""Real trials, offered as downloads."""

from chemwidgets.common.downloads import RemoteFile

_CAUSALDATA = (
    "https://raw.githubusercontent.com/NickCH-K/causaldata/94e0c05b394597b65fd7b3722b3fbd62f7a6c113/Python/causaldata"
)
_PACKAGE = "as given in causaldata (MIT licence, Nick Huntington-Klein)."

REAL_DATA = {
    "Insurance by default": RemoteFile(
        "insurance_default_cai2015.csv",
        f"{_CAUSALDATA}/social_insure/Cai_2015.csv",
        "3bf0c66e5e83a399972ba35fc24bda0b93e4f5ffd1c796398067a0fdff691dbe",
        f"Cai, de Janvry and Sadoulet, American Economic Journal: Applied Economics 2015, 7(2), 81, {_PACKAGE}",
    ),
    "E-mails to legislators": RemoteFile(
        "legislator_email_broockman2013.csv",
        f"{_CAUSALDATA}/black_politicians/black_politicians.csv",
        "3b7b71916a7f4f6a1abf4f834e1989a552bc3eea322763e9a4786077a06d7282",
        f"Broockman, American Journal of Political Science 2013, 57(3), 521, {_PACKAGE}",
    ),
}
