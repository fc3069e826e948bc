package jobs

func (r *Runner) addSaleJobs() {}
