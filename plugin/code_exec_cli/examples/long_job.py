"""Work over many frames, with progress. Stop it whenever you like."""

frames: int = 180

for frame in range(frames):
    progress(frame + 1, frames, "counting frames")
    await next_frame()

f"Waited for {frames} frames."
