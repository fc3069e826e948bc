package jobs

func (r *Runner) addNightlyJobs() {}
