"""The batch node of a live session: checks the first seconds, and fits the cleaning on the first
minutes. It publishes the plan again as each is settled, and the regression waits for the last."""

import math
from dataclasses import replace

import numpy as np

from parsewave.eeg.quality import Finding
from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError
from parsewave.io.montage import info_of, layout_of
from parsewave.io.stamped_recording import StampedRecording
from parsewave.io.stream_settings import StreamSettings
from parsewave.nodes.checks import CHECK_SECONDS, check_eeg
from parsewave.nodes.cleaning import find_cleaning, planned_cleaning
from parsewave.nodes.live_settings import opening_seconds
from parsewave.nodes.messages import EegChunk, Plan
from parsewave.nodes.node import Input, Port, SessionCannotGoOn


class Calibration:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._chunks: list[EegChunk] = []
        self._n_samples = 0

    async def run(self, port: Port) -> None:
        plan, output = self._plan, port.outputs["calibration"]
        if plan.is_live:
            port.progress["checking"] = True
            if (opening := await self._opening(port.inputs["eeg"], CHECK_SECONDS)) is None:
                return
            streams = StreamSettings(**plan.config["streams"])
            findings, scale = check_eeg(plan.streams["eeg"], plan.stream, streams, *opening)
            plan = replace(plan, scale=scale, findings=plan.findings + findings)
            port.progress.update(checking=False, findings=[vars(f) for f in plan.findings])
            if plan.config["live"]["check"] and (
                failed := [f for f in findings if f.level == "failed"]
            ):
                raise SessionCannotGoOn(" ".join(f"{f.subject}: {f.text}." for f in failed))
            output.publish(plan)
            port.progress["is_ready"] = True
        if seconds := opening_seconds(plan.config, plan.is_live):
            port.progress["fitting"] = True
            if opening := await self._opening(port.inputs["eeg"], seconds):
                plan = self._cleaned(plan, opening[0])
                port.progress.update(fitting=False, findings=[vars(f) for f in plan.findings])
                output.publish(plan)

    async def _opening(self, eeg: Input, seconds: float) -> tuple[np.ndarray, np.ndarray] | None:
        """The same samples and stamps, however they were chunked."""
        wanted = math.ceil(seconds * self._plan.stream.sfreq)
        while self._n_samples < wanted and (chunk := await eeg.next()):
            self._chunks.append(chunk)
            self._n_samples += len(chunk.stamps)
        if self._n_samples < 2:
            return None
        data, stamps = zip(*((chunk.data, chunk.stamps) for chunk in self._chunks), strict=True)
        return np.concatenate(data)[:wanted], np.concatenate(stamps)[:wanted]

    def _cleaned(self, plan: Plan, data: np.ndarray) -> Plan:
        scale = np.ones(data.shape[1]) if plan.scale is None else plan.scale
        times = np.arange(len(data)) / plan.stream.sfreq
        opening = StampedRecording(info_of(plan.stream), data, scale, times, "The opening EEG")
        settings = EegSettings(**plan.config["eeg"])
        layout = layout_of(opening.raw.info, settings)
        try:
            cleaning = find_cleaning(opening, layout, settings)
        except InputError as error:
            raise InputError(
                f"{error} The EEG is kept, and `analyze` can fit it with other settings."
            ) from None
        regions = plan.config["regression"]["regions"]
        plan = replace(plan, **planned_cleaning(opening, layout, cleaning, settings, regions))
        # A replay's marks stay the whole recording's.
        own = self._plan.preparation
        preparation = replace(plan.preparation, bad_spans=own.bad_spans, edges=own.edges)
        text = (
            f"fitted on the first {opening.duration:.0f} s: {plan.cleaning.n_components} ocular "
            f"components; bad channels: {', '.join(plan.cleaning.bads) or 'none'}"
        )
        findings = [*plan.findings, Finding("cleaning", "ok", text)]
        return replace(plan, preparation=preparation, findings=findings, is_settled=True)
