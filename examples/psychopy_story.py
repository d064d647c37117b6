"""Plays a story's segments in PsychoPy, and sends parsewave a marker as each begins.

    python psychopy_story.py part1.wav part2.wav
    parsewave live --eeg NAME --markers story-markers --config live.toml --out session

Segment 1 sends "1", segment 2 "2", and so on. Space plays, R starts the segment again, and Escape
quits. PsychoPy's standalone installer includes pylsl.
"""

import sys

import psychtoolbox
from psychopy import core, event, prefs, visual
from pylsl import StreamInfo, StreamOutlet, local_clock

prefs.hardware["audioLib"] = ["ptb"]  # the only library that starts a sound at a given time
from psychopy import sound  # noqa: E402

LEAD_SECONDS = 0.5


def show(text):
    visual.TextStim(window, text).draw()
    window.flip()


def play(story, marker):
    """True if it was heard to its end."""
    show("+")
    # Calling play is not the onset. So the sound is scheduled, and the marker is stamped for then.
    begins, stamp = psychtoolbox.GetSecs() + LEAD_SECONDS, local_clock() + LEAD_SECONDS
    story.play(when=begins)
    outlet.push_sample([marker], stamp)
    keys = event.waitKeys(LEAD_SECONDS + story.getDuration(), ["r", "escape"])
    story.stop()
    if keys == ["escape"]:
        core.quit()
    return not keys


outlet = StreamOutlet(StreamInfo("story-markers", "Markers", 1, 0, "string", "story-markers"))
stories = [sound.Sound(path, preBuffer=-1) for path in sys.argv[1:]]
window = visual.Window(fullscr=False)
show("Waiting for parsewave")
while not outlet.wait_for_consumers(0.2):
    if event.getKeys(["escape"]):
        core.quit()
for number, story in enumerate(stories, 1):
    show(f"When parsewave says Ready, press Space for part {number}")
    if event.waitKeys(keyList=["space", "escape"]) == ["escape"]:
        core.quit()
    while not play(story, str(number)):
        pass
show("The end. Press any key once parsewave has finished")
event.waitKeys()
core.quit()
