"""The six systems of Mukherjee et al. (2023), offered as downloads: each a ground truth, then its starting points."""

from chemwidgets.common.downloads import RemoteFile

_STUDY = (
    "https://raw.githubusercontent.com/mukherjee07/Active-Learning-for-multicomponent-adsorption-in-a-MOF/"
    "0415e03f2a67657cf88d8964ad665177c54bbde8"
)
_CREDIT = "K. Mukherjee and co-authors, Digital Discovery 2023, doi:10.1039/d3dd00106g (CC0 1.0)."
_HASHES = {
    "P-X/CO2-CH4": (
        "2761cfb27a82390d260b2e2ff8e5f3798b609296dcb6a93b44526123e7968159",
        "98877683465a5bb34ae6ab561e66bfb6a813e521510af096c3232f1d5381a63a",
    ),
    "P-X/H2S-CO2": (
        "105ccc9525b163470faf6f5b88ba31e22dc4728146d10a8408d2548b1d8954ae",
        "a2771f3c06460904672036cd06b7b9acfc6f6cd7a3868300fc6177e6660618d2",
    ),
    "P-X/Xe-Kr": (
        "2945e850d6b4b66ed76c9613c1da8d6ce8ea25cce0e781093dabf75dc6996d43",
        "fde2ba7d2a8ab631bb6d4f3773f9416b1b48a2d58d709a48665fae330691fa80",
    ),
    "P-X-T/CO2-CH4": (
        "92ce0e33cdea649718876d37b160c70bddaffff06f90d75d9397975c88ff238c",
        "b275f31282a1f8bc7ebd5f3bb9d635fcef841471e5391eb17da923b8ead44f59",
    ),
    "P-X-T/H2S-CO2": (
        "3f2272af2e194146525958f830a5a9057e450f278227d393f75a589654525b29",
        "b4392f47adfbe1ce6889c8d78960f735995d587b37e4ee6091f2038a5dc06693",
    ),
    "P-X-T/Xe-Kr": (
        "bb6e8b70c3193352efbb4aeca80f541a50119d92dd5754e52c3a05be43b6b118",
        "bfd0e64bb6c93b2bae037cce437cbe11e0e0f6b7d503c212aa7dd559b1e65be4",
    ),
}

REAL_DATA = {
    f"{folder.replace('/', ' ')} in Cu-BTC": [
        RemoteFile(name, f"{_STUDY}/{folder}/{name}", sha256, _CREDIT)
        for name, sha256 in zip(("complete.csv", "training.csv"), hashes, strict=True)
    ]
    for folder, hashes in _HASHES.items()
}
