"""Names that happen to fit the grammar: acronyms, grades, and alloys without their dashes."""

import re

from .errors import AmbiguityError
from .mixtures import with_balance
from .tree import Part


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# No rule can tell these from KOH and YOF, so the usual ones are listed.
_ACRONYMS = _words(
    """
    YBCO BSCCO BSCO BPSCCO BKBO BPBO HBCO HBCCO NBCO SBCO DBCO NCCO PCCO YBaCuO BiSrCaCuO
    BFO BFCO BCFO BCO BSO BNO BVO BWO BYO BIO BCY BCYO BSCF BSCFO BSCN BSF BSFO BSFC BCF BCFN BFN
    BNN CCO CFO CVO CWO CSCO KNN KNNS KNNO KBN KBNNO NFO NNO PCO PBCO PBSCF PBCF PSCF PSCO PFN PFO
    PFW PSN PNN PIN SBN SBNO SCO SCF SCFN SFO SFCO SSC SSO SVO SDC YDC YCO YFO YSO YBO YVO YSH
    NVP NVPF NVOPF NVPOF NFPP NFP NFS KVPF CIS CISS CISSe CBN HBN PCBN PCD NCD UNCD CNF CNC CNS
    PVC PVDF PVDC PVF PVP PVB PVK PVOH PPS PPO PPV PPY PSS PSU PSF PPSU PHB PHBV PBI PBO PBS
    PP PS PC PU PI SS ND CP NP NC NW HSS DSS ODS OFHC OPC CSH DCP DCPD OCP BCP COF SOFC CVD PVD
    BBO BIBO KDP DKDP YCOB KYW BNFO BPFO BYFO BKNO PBFO PBSCO YBFO YBCFO NT CNTs SWCNTs
    SPS HIP BCC FCC HCP SIC LiPON LiSICON NaSICON SiAlON InGaZnO NdFeB
    """
)
_NUMBERED_ACRONYMS = ("YBCO", "BSCCO", "BSCF", "BCY", "KNN", "SDC", "YDC")
_USUAL_MEANINGS = {
    "YBCO": "YBa2Cu3O7",
    "BSCF": "Ba0.5Sr0.5Co0.8Fe0.2O3",
    "BFO": "BiFeO3",
    "CFO": "CoFe2O4",
    "KNN": "K0.5Na0.5NbO3",
    "NVP": "Na3V2(PO4)3",
    "PVC": "C2H3Cl",
    "PVDF": "C2H2F2",
    "NdFeB": "Nd2Fe14B",
}
# The numbers of most grades give them away. These could count atoms.
_GRADES = _words(
    """
    Ti64 Ti17 H11 H13 P20 P22 P25 P91 P92 C22 C35 C45 S45C S50C HY80 SKH51 SKD11 SKD61
    Cr12MoV W18Cr4V
    """
)
_GRADE = re.compile(r"(?:[A-Z]{2,}[0-9]{3,}|(?:SS|SU[SHPJ])[0-9]++|[A-Z][0-9]{3,}(?=[A-Z]))[A-Z]*")
# Boron, sulfur and the clathrates have cells of over a hundred atoms.
_LARGEST_CELL = {"B": 200, "S": 200, "Si": 300, "Ge": 300}

#: For each base metal, the most percent of each addition that its usual alloys hold.
_ALLOYS = {
    base: {symbol: float(most) for symbol, most in re.findall("([A-Za-z]+)([0-9.]+)", additions)}
    for base, additions in {
        "Ti": "Al50 V15 Nb50 Mo20 Zr30 Ta50 Sn11 Cr11 Fe5 Mn8 Cu2.5 Si0.9 B1 W4 Pd0.3 Ru0.3",
        "Al": "Si25 Mg10 Cu7 Zn12 Li3 Mn1.5 Fe1.5 Ni2 Sc1 Zr0.9 Ti0.9 Cr0.9",
        "Mg": "Al12 Zn8 Gd15 Y10 Nd4 Li14 Sn8 Ca3 Ag2 Mn2 Zr1 Sr3",
        "Fe": "Cr30 Ni36 Mn30 Al12 Mo6 Si6.5 W4 Ti2 V2 Nb1 Cu3 C1.5 N0.9",
        "Ni": "Cr50 Mo28 Fe20 Al12 Co20 W10 Ti4",
        "Co": "Cr30 Mo10 W15 Ni35 Al10",
        "Cu": "Zn40 Sn14 Ni44 Al12 Be2 Pb10 Fe6 Mn12 Si4 Cr1.2 Zr0.5",
        "Sn": "Ag5 Cu3 Pb60 Bi58 Zn9 Sb10 In52 Ni0.5",
        "Zn": "Al27 Mg3 Cu3",
        "Zr": "Nb2.5 Sn1.7 Fe0.5 Cr0.5",
        "Au": "Sn20 Ge12 Ni18",
        "Ag": "Cu28 Pd30",
        "Bi": "Sn43 Ag11",
        "V": "Cr15 Ti5",
        "Nb": "Ti47 Hf10 W10",
        "Mo": "Re48",
        "Ta": "W10",
        "W": "Re26",
        "Pt": "Rh30 Ir30",
        "U": "Mo12 Zr10 Nb8",
    }.items()
}
# Names that the sizes of their numbers do not give away.
_DILUTE_ALLOYS = _words("Al7Si Sn0.7Cu Sn3Ag Sn5Sb Zr2.5Nb Zr1Nb Nb1Zr Ti5Mo Fe3.2Si")
# Ten atoms are how programs write round atomic percentages, but these are well-known alloys.
_ALLOYS_OF_TEN = _words(
    """
    AlSi9 Al9Si AlMg9 Al9Mg CuAl9 Cu9Al CuSn9 Cu9Sn CuNi9 Fe9Cr FeCr9 Fe9Ni FeNi9 Fe9Mn Mg9Al MgAl9
    Mg9Li Mg9Gd Sn9Zn SnZn9 Ti9Mo Ti9Mn Ti9Cr Al6Si3Cu Al5Si4Cu Al7Zn2Mg Al6Zn3Mg Ti5Al4V Ti6Al3V
    """
)
NAMES = _ACRONYMS | _GRADES | _DILUTE_ALLOYS


def _alloy_pattern(base: str) -> str:
    addition = f"(?:{'|'.join(sorted(_ALLOYS[base], reverse=True))})(?![a-z])"
    numbers_after = rf"{addition}(?:[3-9]|[0-9][0-9.])[0-9.]*+(?:{addition}[0-9.]*+)*+"
    numbers_before = rf"(?:[0-9.]++{addition})++"
    return rf"{base}(?![1-8][A-Z][a-z]?$|[A-Z][a-z]?[3-7]$)(?:{numbers_after}|{numbers_before})"


#: Matches each name that `check_name` refuses and that is not listed, and a few formulas besides.
NAME_PATTERN = "|".join(
    [
        *map(_alloy_pattern, _ALLOYS),
        rf"(?=[A-Z]{{2}}|[A-Z][a-z]?[0-9]{{3}})(?:[A-Z][a-z]?[0-9]+|{_GRADE.pattern})",
        *(f"{acronym}[0-9.]+" for acronym in _NUMBERED_ACRONYMS),
    ]
)


def is_name(word: str) -> bool:
    """Return whether a word is a listed acronym or grade, or the plural of one."""
    return word in NAMES or word.removesuffix("s") in _ACRONYMS


def check_name(part: Part, word: str) -> None:
    """Raise an AmbiguityError if a part without brackets, written as `word`, is a name."""
    first = part.units[0]
    if word in _ACRONYMS or word.rstrip("0123456789.") in _NUMBERED_ACRONYMS:
        cause = f"{word!r} is an acronym or a name; write the formula that it stands for"
        raise AmbiguityError(cause, first.position, _USUAL_MEANINGS.get(word))
    is_numbered = first.number.isdigit() and first.count > _LARGEST_CELL.get(first.symbol, 100)
    if word in _GRADES or _GRADE.fullmatch(word) or (part.is_element and is_numbered):
        cause = f"{word!r} looks like a grade or a code; write its elements and their amounts"
        raise AmbiguityError(cause, first.position)
    if shares := _additions(part, word):
        cause = f"{word!r} looks like an alloy's name, which gives percentages: "
        if all(share for _, share in shares):
            cause += f"write {with_balance(first.symbol, shares)}, with amounts='weight' for wt%"
        else:
            cause += "write every element's, with amounts='weight' for wt%"
        raise AmbiguityError(cause, first.position)


def _additions(part: Part, word: str) -> list[tuple[str, float]]:
    """Return the percentages in a name such as Ti6Al4V or AlSi10Mg, with zero for any left out."""
    base, *others = part.units
    symbols = [unit.symbol for unit in others]
    if word in _DILUTE_ALLOYS:
        return [(symbols[0], base.count)]
    # A name leaves out the number of its first element or of its last.
    if base.symbol not in _ALLOYS or not others or (base.number and others[-1].number):
        return []
    is_reduced = all(unit.amount is None or unit.amount in range(2, 10) for unit in part.units)
    if is_reduced and sum(unit.count for unit in part.units) == 10 and word not in _ALLOYS_OF_TEN:
        return []
    if base.amount is None:
        numbers = [unit.amount or 0 for unit in others]
        is_large = numbers[0] >= (8 if len(others) == 1 else 4 - (base.symbol == "Sn"))
    else:
        numbers = [unit.amount or 0 for unit in part.units[:-1]]
        # Fe3Si and Mg2.1Sn are compounds, and Ti15Mo and Sn3.5Ag are alloys.
        least = 3 if len(others) > 1 else 3.5 if base.amount % 1 else 9
        is_large = others[-1].amount is None and all(numbers) and max(numbers) >= least
    shares = list(zip(symbols, numbers, strict=True))
    limits = _ALLOYS[base.symbol]
    is_usual = all(symbol in limits and share <= limits[symbol] for symbol, share in shares)
    return shares if is_large and is_usual and sum(numbers) <= 60 else []
