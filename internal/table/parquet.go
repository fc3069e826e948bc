package table

func (f *File) addParquet(e *Entry) error {
	return e.Fail("is a Parquet file", "export it as CSV")
}
