package workdays

// announced are the holidays that the State Council fixed. The weekend days that make up for them are not counted as working days.
var announced = map[int][]holiday{
	2024: {{101, 0, 1}, {210, 0, 8}, {404, 0, 3}, {501, 0, 5}, {608, 0, 3}, {915, 0, 3}, {1001, 0, 7}},
	2025: {{101, 0, 1}, {128, 0, 8}, {404, 0, 3}, {501, 0, 5}, {531, 0, 3}, {1001, 0, 8}},
	2026: {{101, 0, 3}, {215, 0, 9}, {404, 0, 3}, {501, 0, 5}, {619, 0, 3}, {925, 0, 3}, {1001, 0, 7}},
}

// The festivals of the lunar calendar, from firstLunarYear on. It nearly repeats after 19 years.
const (
	firstLunarYear = 2020
	lunarCycle     = 19
)

var (
	springFestival = [2 * lunarCycle]int{
		125, 212, 201, 122, 210, 129, 217, 206, 126, 213, 203, 123, 211, 131, 219, 208, 128, 215, 204,
		124, 212, 201, 122, 210, 130, 217, 206, 126, 214, 202, 123, 211, 201, 219, 208, 128, 215, 204,
	}
	dragonBoat = [2 * lunarCycle]int{
		625, 614, 603, 622, 610, 531, 619, 609, 528, 616, 605, 624, 612, 601, 620, 610, 530, 618, 607,
		527, 614, 603, 622, 611, 531, 619, 608, 529, 615, 604, 623, 613, 601, 620, 610, 530, 617, 606,
	}
	midAutumn = [2 * lunarCycle]int{
		1001, 921, 910, 929, 917, 1006, 925, 915, 1003, 922, 912, 1001, 919, 908, 927, 916, 1004, 924, 913,
		1002, 920, 910, 928, 917, 1005, 925, 915, 1004, 922, 911, 930, 919, 907, 926, 916, 1005, 924, 913,
	}
)

func chineseHolidays(year int) []holiday {
	if fixed, known := announced[year]; known {
		return fixed
	}
	return likelyHolidays(year)
}

// likelyHolidays gives each festival every day that an announcement is likely to add to it.
func likelyHolidays(year int) []holiday {
	i := year - firstLunarYear
	if i < 0 || i >= len(springFestival) {
		i = (i%lunarCycle+lunarCycle)%lunarCycle + lunarCycle
	}
	return []holiday{
		{101, 0, 3}, {springFestival[i], -3, 11}, {404, 0, 3}, {501, -1, 6},
		{dragonBoat[i], -1, 4}, {midAutumn[i], -1, 4}, {1001, 0, 8},
	}
}
