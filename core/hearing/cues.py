"""The words by which an answer frames a sound, as opposed to those that name it."""

import re

from core.hearing.vocabulary import VOCABULARY


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(patterns)})(?![\w-])", re.IGNORECASE)


MEDIUM = r"(?:the|this) (?:\w+ )?(?:video|clip|audio|recording|scene|image|picture|footage|soundtrack|track)(?: clip)?"
HEARING = _any_of(r"hear(?:s|d|ing)?", r"sounds?", r"noises?", r"audi(?:o|ble)", r"listen\w*", r"soundtrack")
SEEING = _any_of(
    r"see[ns]?", r"saw", r"shows?", r"shown", r"depict\w+", r"visible", r"appears?(?! to)", r"looks?", r"pictured"
)
HEDGE = _any_of(
    r"maybe|perhaps|possibly|probably|likely|presumably|apparently|I (?:think|believe|guess)(?: that)?",
    r"(?:(?:what|it|that|which) )?(?:(?:seems?|appears?) (?:to be|like|that)|sounds? (?:like|as if|as though))",
    r"(?:(?:it|there|what|that|which) )?(?:might|may|could) be(?! heard)|might|may",
)
# Lead-ins and trailers, which are blanked out before a sound is parsed.
FRAMING = _any_of(
    rf"(?:in|from|on|throughout|during|based on|according to) {MEDIUM}",
    rf"{MEDIUM} (?:also )?(?:contains|features|has|includes|is of|shows|depicts|captures|consists of)",
    rf"{MEDIUM} (?:begins|starts|ends|does not \w+)",
    r"(?:I|we|you|one)"
    r"(?:\W?(?:am|are|m|can|could|do|did|also|clearly|not|cannot|only|just|then|still|n['’]t|t|able to))* "
    r"(?:hear(?:d|ing)?|see|notice|detect|make out)(?: that| is)?",
    r"(?:(?:that|which) )?(?:can|could|cannot|is|are|was|were)(?:\W?(?:also|clearly|not|faintly|n['’]t|t))* "
    r"(?:be )?(?:heard|audible|present)",
    r"there(?: is| are| was| were|['’]s)(?:n['’]t)?(?: also)?|it(?: is|['’]s)(?= an? | the )|this is|what(?= I )",
    r"(?:(?:the|an?|some|any) )?(?:(?!no |not )\w+ )??(?:sounds?|noises?) (?:of|from|made by|coming from)",
    r"(?:in|from) the (?:background|distance|foreground)|at the (?:beginning|start|end|same time)|throughout|nearby",
    r"also|additionally|in addition|overall|finally|first|next(?! to)|later|meanwhile|however|yes|sure|too|again",
    r"nothing|no|not|neither|any|only|just|either|both",
)
JOINT = re.compile(
    r"[,;:()]|\s[-–—]\s|(?<![\w-])(?:followed by|accompanied by|along with|together with|as well as|such as|including|"
    r"mixed with|and|or|nor|but|except|while|whilst|with|without|(?<!sounds )as|then|before|after|when|because|so|plus|"
    r"although|though)(?![\w-])",
    re.IGNORECASE,
)
QUOTE = re.compile(r"[\"“]([^\"“”]+)(?:[\"”]|$)|(?<!\w)['‘](\w.*?)['’](?!\w)")
SAYING = _any_of(
    r"sa(?:ys?|id|ying)",
    r"(?:shout|yell|whisper|ask|tell|sing|speak|call|exclaim|repl|announc|scream)\w*",
    r"words?|phrase|lyrics|voice",
)
SILENCE = _any_of(
    r"(?:hear|heard|there is|there's) nothing(?! (?:but|except|else|other|unusual))",
    r"^\W*nothing\W*$|nothing (?:can be|is) (?:heard|audible)",
    r"no (?:audible |discernible )?(?:sounds?|audio|noises?)(?! (?:of|from|other|except|but|apart))",
    r"(?:\w+n['’]t|not|cannot) (?:hear|have|contain|detect) (?:anything|(?:any |a )?(?:sounds?|audio|noises?))"
    r"(?! (?:of|from|else|other|except|but|apart))",
    r"(?:is|it's|was) (?:completely |totally |entirely )?(?:silent|muted?)",
    r"(?:hear|only|is|just|complete|total) silence|^\W*silence\W*$",
)
DISCLAIMER = _any_of(
    r"(?:as|I am|I['’]m) an? (?:[\w-]+ )?AI",
    r"language model",
    r"I (?:(?:can|cannot|can['’]t|only|not) )+(?:process|analy[sz]e|provide|interpret|describe|help|assist|answer)",
    r"(?:I am|I['’]m) (?:\w+ )?(?:designed|trained|programmed)|have access to",
    r"(?:unable|not able|ability|capability) to (?:hear|listen|process)",
    r"(?:not sure|don['’]t know|cannot tell) what",
)
# A claim that follows a disclaimer, to the end of the sentence.
HEARS_ANYWAY = re.compile(r"(?:,|\bbut|\band) (I (?:can |do )?hear\b.*)", re.DOTALL)
# The adjectives of "a clear, crisp sound", whose comma joins no two sounds.
QUALITIES = re.compile(r"\b(an? \w+), (?=(?:\w+ ){1,2}(?:sound|noise|tone|quality)\b)")

# Actions that make a sound, yet can also just be seen.
SEEN_OR_HEARD = set("playing running flying passing falling closing blowing eating bouncing galloping".split())
SONIC_ACTIONS = {entry.action for entry in VOCABULARY} - SEEN_OR_HEARD | set(
    "talking shouting yelling humming whispering screeching squeaking squealing rattling strumming drumming chiming "
    "booming blaring tweeting giggling sobbing whining gurgling thumping clinking echoing saying "
    "applauding typing".split()
)
SILENT_ACTIONS = set(
    "wearing sitting standing looking holding smiling lying showing depicting appearing seeming having being "
    "watching facing posing dressing covering surrounding locating containing featuring filming setting taking "
    "suggesting indicating creating adding giving knowing hoping helping hanging parking shining equipping".split()
)
EMPTY_VERBS = {"be", "have", "do", "hear", "sound", "come", "make", "start", "begin", "continue", "keep"}
SONIC_NOUNS = set(
    "music speech voice song melody applause laughter footstep thunder siren alarm conversation chatter static beep "
    "birdsong gunshot explosion traffic wind rain noise tune narration dialogue".split()
)
VAGUE_NOUNS = set(
    "sound noise audio video clip background thing something anything variety mix mixture series kind type lot "
    "silence atmosphere scene image time second moment soundtrack sort combination couple group "
    "number following quality".split()
)
