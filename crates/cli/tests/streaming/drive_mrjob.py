"""Runs a job through mrjob's API, and prints the job id and a counter as mrjob has read them from the log."""

import sys

from mrjob.examples.mr_word_freq_count import MRWordFreqCount

job = MRWordFreqCount(["--no-conf", "-r", "hadoop", "--hadoop-tmp-dir", *sys.argv[1:]])
with job.make_runner() as runner:
    runner.run()
    step = runner._log_interpretations[0]["step"]
    print(step["job_id"], runner.counters()[0]["Map-Reduce Framework"]["Map input records"])
