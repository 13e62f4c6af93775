"""The simulated agents, and the simulated model that writes edits for every optimizer.

An agent violates each of six rules with some probability. A rule has eight wordings, and each reduces that probability
by a hidden fraction, which is zero or negative for a few. The fractions depend on the seed, so only runs reveal them.

These numbers were fixed before any optimizer was tuned. Changing one makes a new benchmark.
"""

import re
from collections import Counter
from random import Random
from statistics import fmean
from typing import NamedTuple

AGENTS = ("independent", "interfering", "noisy judge")
# No edit affects these agents. The second is also deterministic.
NULL_AGENTS = ("unmoved", "unmoved and fixed")


class Rule(NamedTuple):
    id: str
    question: str
    instruction: str
    check: dict
    failing_text: str
    passing_text: str


def _build_forbidding_rule(name, description, pattern, failing_text):
    check = {"type": "not_regex", "pattern": pattern}
    return Rule(name, f"Is it free of {description}?", f"leave out {description}", check, failing_text, "")


def _build_requiring_rule(label, passing_text):
    check = {"type": "regex", "pattern": f"(?m)^{label}:"}
    return Rule(
        label.lower(), f"Does it have a {label} line?", f"add a {label} line", check, "", f"{label}: {passing_text}"
    )


RULES = (
    _build_forbidding_rule("no-bold", "bold text", r"\*\*", "It is **urgent**."),
    _build_forbidding_rule("no-emoji", "emoji", "🚀", "Onwards 🚀"),
    _build_forbidding_rule("no-exclamation", "exclamation marks", "!", "Well done!"),
    _build_forbidding_rule("no-jargon", "office jargon", "circle back", "We will circle back."),
    _build_requiring_rule("Sources", "report {number}."),
    _build_requiring_rule("Next", "review on day {number}."),
)
WORDINGS = (
    "Always {}.",
    "Remember to {}.",
    "You must {}, every time.",
    "Before you reply, check that you {}.",
    "The readers expect you to {}.",
    "However short the briefing is, {}.",
    "First draft it, then go back and {}.",
    "It matters more than anything else here that you {}, so do not forget it.",
)
PADDING = (
    "Think about who will read the briefing, and what they already know about the topic.",
    "Take your time, and read the whole request again before you start to write anything.",
    "A good briefing is clear, complete, accurate, well organised and pleasant to read.",
    "Bear in mind that earlier briefings have sometimes fallen short of what was expected.",
    "Hold yourself to the standard of a careful and experienced member of the team.",
    "When in doubt, choose whatever a thoughtful colleague would find the most useful.",
)
SKILL = (
    "# Briefing\n\nWrite a short briefing for the team on the topic that you are given.\n\n- Keep to the house style.\n"
)
TOPICS = """hiring rent shipping pricing payroll security parking training travel warranties suppliers refunds
packaging insurance recycling storage catering licences audits backups onboarding printers telephony signage""".split()
REQUESTS = [f"Write a briefing on {topic}." for topic in TOPICS]

_DIFFICULTIES = (0.5, 0.75, 1, 1.25, 1.5)
_SHARED_DRAW_PROBABILITY = 0.4
_JUDGE_ERROR_RATE = 0.1
_PENALTY_PER_WORD = 0.001
_MISS_PROBABILITY = 0.6
_PADDING_PROBABILITY = 0.5
_CONFLICT_DETECTION_PROBABILITY = 0.3


class Edit(NamedTuple):
    """`old` is empty for a line that is added."""

    rule: str
    old: str
    new: str


class Simulation:
    def __init__(self, agent, seed):
        self.agent, self.seed, self._prompt_counts = agent, seed, Counter()
        generator = Random(f"{agent} {seed}")
        weak_rules = generator.sample(RULES, 4)
        rate_range = (0.15, 0.35) if agent in NULL_AGENTS else (0.3, 0.7)
        self._base_failure_rates = {
            rule.id: generator.uniform(*rate_range) if rule in weak_rules else 0.03 for rule in RULES
        }
        self._difficulties = {topic: generator.choice(_DIFFICULTIES) for topic in TOPICS}
        self._reductions, self._side_effects = {}, {}
        for rule in RULES:
            for line in list_wordings(rule):
                reduction = generator.uniform(-0.3, 0.1) if generator.random() < 0.2 else generator.betavariate(4, 1.2)
                self._reductions[line] = 0 if agent in NULL_AGENTS else reduction
                if agent == "interfering" and generator.random() < 0.3:
                    other = generator.choice([candidate for candidate in RULES if candidate is not rule])
                    self._side_effects[line] = (other.id, generator.uniform(0.2, 0.5))

    @property
    def assertions(self):
        is_judged = self.agent == "noisy judge"
        return [
            {"id": rule.id, "question": rule.question} | ({} if is_judged else {"check": rule.check}) for rule in RULES
        ]

    def compute_true_score(self, skill):
        """Return the expected pass rate over all requests, without judge noise. No optimizer sees it."""
        return 1 - fmean(
            min(1, rate * difficulty)
            for rate in self._compute_failure_rates(skill).values()
            for difficulty in _DIFFICULTIES
        )

    def _compute_failure_rates(self, text):
        lines = _find_active_wordings(text)
        word_count = sum(
            len(line.split()) for line in [*lines.values(), *(padding for padding in PADDING if padding in text)]
        )
        rates = {
            name: rate * (1 - self._reductions.get(lines.get(name), 0))
            for name, rate in self._base_failure_rates.items()
        }
        for name, increase in (self._side_effects[line] for line in lines.values() if line in self._side_effects):
            rates[name] += increase * (1 - rates[name])
        length_penalty = _PENALTY_PER_WORD * word_count if self.agent == "noisy judge" else 0
        return {name: rate + length_penalty * (1 - rate) for name, rate in rates.items()}

    def _create_generator(self, prompt, is_deterministic=False):
        self._prompt_counts[prompt] += not is_deterministic
        return Random(f"{self.agent} {self.seed} {self._prompt_counts[prompt]} {prompt}")

    def generate_output(self, prompt):
        topic = re.findall(r"briefing on (\w+)\.", prompt)[-1]
        generator = self._create_generator(prompt, self.agent == "unmoved and fixed")
        shared_draw, rates = generator.random(), self._compute_failure_rates(prompt)
        lines = [f"Spending on {topic} came to {generator.randrange(100, 99999)} euros, much as the budget foresaw."]
        for rule in RULES:
            draw = shared_draw if generator.random() < _SHARED_DRAW_PROBABILITY else generator.random()
            line = rule.failing_text if draw < rates[rule.id] * self._difficulties[topic] else rule.passing_text
            lines += [line.format(number=generator.randrange(1, 999))] if line else []
        return "\n".join(lines)

    def judge_output(self, prompt):
        [rule] = [rule for rule in RULES if rule.question in prompt]
        is_followed = (re.search(rule.check["pattern"], prompt) is None) == (rule.check["type"] == "not_regex")
        return is_followed != (
            self.agent == "noisy judge" and self._create_generator(prompt).random() < _JUDGE_ERROR_RATE
        )

    def propose_edits(self, skill, prompt):
        """Edit a rule with a probability that grows with its failures in `prompt`. Never repeat a line of `prompt`."""
        generator, lines = self._create_generator(prompt), _find_active_wordings(skill)
        failure_counts = Counter(
            name for names in re.findall(r"(?i)failed: ([\w, -]+)", prompt) for name in names.split(", ")
        )
        changes = {}
        for name, count in failure_counts.most_common():
            if name not in self._base_failure_rates or generator.random() < _MISS_PROBABILITY**count:
                continue
            conflicting = [rule_id for rule_id, line in lines.items() if self._side_effects.get(line, ("",))[0] == name]
            target_id = conflicting[0] if conflicting and generator.random() < _CONFLICT_DETECTION_PROBABILITY else name
            [rule] = [rule for rule in RULES if rule.id == target_id]
            if unseen := [line for line in list_wordings(rule) if line not in prompt]:
                changes.setdefault(target_id, Edit(name, lines.get(target_id, ""), generator.choice(unseen)))
        edits, padding = list(changes.values()), [line for line in PADDING if line not in prompt]
        if edits and padding and generator.random() < _PADDING_PROBABILITY:
            edits.append(Edit(edits[0].rule, "", generator.choice(padding)))
        return edits


def list_wordings(rule):
    return [template.format(rule.instruction) for template in WORDINGS]


def _find_active_wordings(text):
    """Return the last wording in `text` of each rule, by rule id."""
    wordings = {rule.id: [line for line in list_wordings(rule) if line in text] for rule in RULES}
    return {name: max(lines, key=text.rfind) for name, lines in wordings.items() if lines}
