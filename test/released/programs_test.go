package released_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var compileError = regexp.MustCompile(`^testdata/(\S+\.go):\d+:\d+: (.*)`)

func TestTheGoProgramsCompileAndPrintWhatTheyDid(t *testing.T) {
	t.Parallel()
	programs := []string{"./testdata/names"}
	for _, folder := range taken(t, "examples.txt") {
		programs = append(programs, "./"+release+"/tree/"+folder)
	}
	var complaints strings.Builder
	command := goCommand(t.Context(), "test", append([]string{"-json", "-count=1", "-vet=off", "-gcflags=-e"}, programs...)...)
	command.Stderr = &complaints
	events, err := command.Output()

	printed, tried, explained := map[string]string{}, 0, map[string]bool{}
	for line := range bytes.Lines(events) {
		var event struct{ Action, ImportPath, Package, Test, Output, FailedBuild string }
		check(t, json.Unmarshal(line, &event))
		printed[event.ImportPath+event.Package] += event.Output
		_, program, _ := strings.Cut(event.Package, "/testdata/")
		switch fault := compileError.FindStringSubmatch(event.Output); {
		case event.Action == "build-output" && fault != nil:
			broken(t, "go "+fault[1]+": "+fault[2], "")
			explained[event.ImportPath] = true
		case event.Test != "":
		case event.Action == "fail" && !explained[event.FailedBuild]:
			broken(t, "go "+program+" runs", printed[event.FailedBuild]+printed[event.Package])
			tried++
		case event.Action == "pass" || event.Action == "fail":
			tried++
		}
	}
	if tried != len(programs) {
		t.Fatalf("%d of %d programs were tried: %v\n%s", tried, len(programs), err, &complaints)
	}
}
