"""What became of a word."""

from enum import StrEnum


class Status(StrEnum):
    USED = "used"
    AMPLITUDE = "amplitude"
    FLAT = "flat"
    GAP = "gap"
    NOT_FINITE = "not_finite"
    ANNOTATED_BAD = "annotated_bad"
    LAB_REJECTED = "lab_rejected"
    OUTSIDE_RECORDING = "outside_recording"
    NO_MARKER = "no_marker"
    NO_ONSET = "no_onset"
    MISSING_PREDICTOR = "missing_predictor"
    PAUSED = "paused"
    RESTARTED = "restarted"
    CUT_SHORT = "cut_short"
    OUT_OF_ORDER = "out_of_order"
    SESSION_ENDED = "session_ended"


MEANINGS = {
    Status.USED: "It is in its class's fit.",
    Status.AMPLITUDE: "Its epoch is over the amplitude limit.",
    Status.FLAT: "No channel changes for part of its epoch.",
    Status.GAP: "Its epoch crosses lost samples or a join in the recording.",
    Status.NOT_FINITE: "Its epoch holds NaN or infinite samples.",
    Status.ANNOTATED_BAD: "Its epoch touches a BAD annotation of the recording.",
    Status.LAB_REJECTED: "The study's own files reject it.",
    Status.OUTSIDE_RECORDING: "Its epoch is not wholly inside the recording.",
    Status.NO_MARKER: "The marker that starts its segment never came.",
    Status.NO_ONSET: "The table gives it no onset, or it is not heard in the audio.",
    Status.MISSING_PREDICTOR: "It lacks a control, or every target.",
    Status.PAUSED: "It was heard while the session was paused.",
    Status.RESTARTED: "Its segment was started again, and only the last hearing counts.",
    Status.CUT_SHORT: "Another segment began before it was played.",
    Status.OUT_OF_ORDER: "Its time is over 5 s before that of an earlier word.",
    Status.SESSION_ENDED: "The session was stopped, or failed, before this word.",
}
