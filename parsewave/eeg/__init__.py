"""Clock, filtering, artefacts and epochs."""
