"""Rules: dialects that an admin defines, by hand in CEL or from a preset."""

from reviewqueue.questions.rules.definition import InvalidRule, Rule, parse_rule
from reviewqueue.questions.rules.dialect import try_rule
from reviewqueue.questions.rules.preset import Preset, Setting
from reviewqueue.questions.rules.presets import PRESETS

__all__ = ["PRESETS", "InvalidRule", "Preset", "Rule", "Setting", "parse_rule", "try_rule"]
