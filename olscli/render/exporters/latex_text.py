"""Any text in LaTeX's own commands, so that it needs no package and suits every engine."""

import re
import unicodedata

from olscli.render.terminal import printable

# Only a manuscript that is set up for a script, such as Cyrillic, can print it. In any other,
# pdflatex would stop, so the character's code stands in for it.
FOREIGN = r"\olsclichar"
FOREIGN_DEFINITION = (
    rf"\DeclareRobustCommand{{{FOREIGN}}}[2]{{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}"
)


def _commands(pairs: str, form: str) -> dict[str, str]:
    return {pair[0]: form % pair[1:] for pair in pairs.split()}


_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # At a row's start they would belong to \\.
    **_commands(
        r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar "
        "`textasciigrave ‘textquoteleft ’textquoteright “textquotedblleft ”textquotedblright "
        "–textendash —textemdash …dots ßss øo ØO æae ÆAE œoe ŒOE łl ŁL ıi £pounds €texteuro "
        "¥textyen ¢textcent §S ¶P ©copyright ®textregistered ™texttrademark °textdegree †dag "
        "‡ddag •textbullet ‰textperthousand ¡textexclamdown ¿textquestiondown ½textonehalf "
        "¼textonequarter ¾textthreequarters ºtextordmasculine ªtextordfeminine",
        r"\%s{}",
    ),
    **_commands(
        "ðdh ÐDH þth ÞTH đdj ĐDJ ŋng ŊNG «guillemotleft »guillemotright „quotedblbase "
        '‚quotesinglbase "textquotedbl ‹guilsinglleft ›guilsinglright',
        r"\UseTextSymbol{T1}{\%s}",
    ),
    **_commands(
        "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu "
        "νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta "
        "ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ·cdot ×times ÷div ±pm √surd "
        "≤leq ≥geq ≠neq ≈approx ∞infty →rightarrow ←leftarrow ∂partial ∆Delta",
        r"$\%s$",
    ),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{sign: f"$^{digit}$" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{sign: f"$_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "−": "$-$",
    "˛": r"\UseTextAccent{T1}{\k}{}",
    "\u00a0": "~",
    "\u202f": r"\,",
    "\u2009": r"\,",
}
_ABOVE = _commands(
    "\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv",
    r"\%s",
)
_ACCENTS = _ABOVE | _commands(
    "\u0323d \u0326textcommabelow \u0327c \u0331b \u0328UseTextAccent{T1}{\\k}", r"\%s"
)


def escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    text = re.sub(r"(?<![^\s\[(])-(?=[\d∞])", "−", text)  # A number's sign is no hyphen.
    spelt = re.sub(".[\u0300-\u036f]*", lambda match: _character(match[0]), text)
    spelt = re.sub(r"(?<=[\w)])\\textasciicircum\{\}(\d+)(?![\w.])", r"$^{\1}$", spelt)  # exper^2
    return re.sub(r"([-',])(?=\1)", r"\1{}", spelt)  # Doubled, each would become another sign.


def _character(character: str) -> str:
    """A letter or sign, with any accents on it."""
    if _is_known(character):
        return _SYMBOLS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if not (_is_known(letter) and set(accents) <= set(_ACCENTS)):
        return "".join(
            _character(c) if _is_known(c) else f"{FOREIGN}{{{c}}}{{{ord(c):04X}}}"
            for c in character
        )
    spelt = rf"\{letter}" if letter in "ij" and accents[0] in _ABOVE else _character(letter)
    for accent in accents:
        spelt = f"{_ACCENTS[accent]}{{{spelt}}}"
    return spelt


def _is_known(character: str) -> bool:
    return character.isascii() or character in _SYMBOLS
