package jobs

func (r *Runner) addRepairJobs() {}
