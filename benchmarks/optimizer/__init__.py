"""Darwin's optimizer against gepa and SkillOpt. `python -m benchmarks.optimizer --help` lists the options."""
