"""What a study's analysis fits and tests, checked before any EEG is read."""

from dataclasses import dataclass

from parsewave.errors import InputError, spelling_hint
from parsewave.io.studies.study import Study
from parsewave.nodes.batch.group import Effect
from parsewave.pipelines.config import Config
from parsewave.speech.words import describe_words
from parsewave.stats.design import design_terms, lexical_baseline, model_steps, terms_beyond
from parsewave.stats.terms import Term


@dataclass(frozen=True)
class StudyDesign:
    terms: list[Term]
    effects: list[Effect]
    conditions: list[str]
    """Those that are contrasted."""
    roi_steps: dict[str, list[tuple[str, Term]]]
    metric_columns: list[list[str]]


def design_study(study: Study, config: Config, model_columns: list[list[str]]) -> StudyDesign:
    metric_columns = model_columns + [c for c in study.metric_columns if c not in model_columns]
    metrics = [name for columns in metric_columns for name in columns]
    per_story = [
        describe_words(story.words[:1], config.language)[0].values
        for story in study.stories.values()
    ]
    columns = [
        n for n in per_story[0] if all(n in values for values in per_story) and n not in metrics
    ]
    alone = design_terms(config.regression, metric_columns, columns)
    baseline = lexical_baseline(config.regression, metric_columns)
    targets = [term.target for term in alone]
    _require("regression.beyond", baseline, metrics + columns)
    _require("roi.drop_where", [config.roi.drop_where] * bool(config.roi.drop_where), columns)
    _require("roi.targets", config.roi.targets, targets)
    terms = alone + terms_beyond(alone, baseline, metric_columns)
    _require("overlap.targets", config.overlap.targets, [term.name for term in terms])
    has_audio = all(
        s.run.audio_of(word.segment) for s in study.stories.values() for word in s.words[:1]
    )
    if config.overlap.envelope and not has_audio:
        raise InputError("overlap.envelope needs the audio of every story.")

    groups = {participant.group for participant in study.participants} - {""}
    conditions = {
        run.condition for participant in study.participants for run in participant.runs
    } - {""}
    contrasts = config.cluster.contrasts
    for pair in contrasts:
        _require("cluster.contrasts", list(pair), sorted(groups | conditions))
        if (
            pair[0] == pair[1]
            or len(groups & set(pair)) + len(conditions & set(pair)) != 2
            or len(groups & set(pair)) == 1
        ):
            raise InputError(f"The contrast {list(pair)} must name two groups, or two conditions.")

    steps = {term.target: model_steps(term, baseline, metric_columns) for term in alone}
    twins = {own[0][1].target for own in steps.values() if len(own) > 1}
    return StudyDesign(
        terms,
        [
            Effect(c, term, pair)
            for c in config.cluster.word_classes
            for pair in (None, *contrasts)
            for term in terms
        ],
        sorted(conditions & {name for pair in contrasts for name in pair}),
        {
            name: steps[name]
            for name in config.roi.targets or targets
            if config.roi.targets or name not in twins
        },
        metric_columns,
    )


def _require(setting: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"{setting} names '{name}', which is not among: {', '.join(known) or 'nothing'}."
                + spelling_hint(name, known)
            )
