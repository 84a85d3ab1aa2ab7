// Work over many frames, with a progress bar. Stop ends it.
int steps = 120;

for (int step = 1; step <= steps; step++)
{
    Progress(step, steps, $"Step {step}");
    await NextFrame();
}
$"Took {steps} frames."
