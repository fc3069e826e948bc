package jobs

func (r *Runner) addAuditJobs() {}
