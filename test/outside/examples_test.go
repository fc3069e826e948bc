package outside

import (
	"fmt"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
)

const (
	project = "../.."
	module  = "github.com/reconctl/reconctl"
)

const shopOutput = `there is a code to scan: true
order.paid SO0001 1990
refund.succeeded SO0001 500
bo must top up first
order.paid SO0002 1990
bo has 3010
two more are too many
order.cancelled SO0004 1990
3 addresses, and stock {Available:1 Locked:0 Sold:2}`

// example is a function to call, the folder to call it in, and what it must print.
type example struct{ call, folder, output string }

func TestTheExamplesWorkFromAnotherModule(t *testing.T) {
	outside := t.TempDir()
	examples := append(copyExamples(t, outside), example{"shop.Main", outside, shopOutput})
	shop := strings.NewReplacer("package main", "package shop", "func main()", "func Main()").Replace(read(t, project, "examples/shop/main.go"))
	write(t, shop, outside, "shop/shop.go")
	program := build(t, outside, examples)
	for _, e := range examples {
		t.Run(e.call, func(t *testing.T) {
			t.Parallel()
			run := exec.CommandContext(t.Context(), program, e.call)
			run.Dir, run.Stderr, run.Env = e.folder, t.Output(), append(os.Environ(), "DATABASE_URL="+pgtest.EmptyURL(t))
			output, err := run.Output()
			if got := strings.TrimSpace(string(output)); err != nil || got != strings.TrimSpace(e.output) {
				t.Errorf("error %v, and printed:\n%s\nwant:\n%s", err, got, e.output)
			}
		})
	}
}

// copyExamples makes a package of each example_test.go. One that needs a database says "Prints:" where others say
// "Output:", which keeps `go test` from running it without one.
func copyExamples(t *testing.T, outside string) (examples []example) {
	err := filepath.WalkDir(project, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != project && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.Name() != "example_test.go":
			return nil
		}
		source := strings.ReplaceAll(read(t, path), "// Prints:", "// Output:")
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments)
		if err != nil {
			return err
		}
		name := filepath.Base(filepath.Dir(path))
		write(t, strings.Replace(source, "package "+file.Name.Name, "package "+name, 1), outside, name, "example.go")
		for _, found := range doc.Examples(file) {
			if found.Output == "" {
				t.Errorf("%s: Example%s does not say what it prints", path, found.Name)
			}
			examples = append(examples, example{name + ".Example" + found.Name, filepath.Dir(path), found.Output})
		}
		return nil
	})
	if err != nil || len(examples) == 0 {
		t.Fatalf("%d examples: %v", len(examples), err)
	}
	return examples
}

// build links all the examples as one program, which takes the name of the one to run. It downloads nothing.
func build(t *testing.T, outside string, examples []example) string {
	imports, calls := map[string]bool{}, ""
	source := "package main\nimport \"os\"\n"
	for _, e := range examples {
		if name, _, _ := strings.Cut(e.call, "."); !imports[name] {
			imports[name], source = true, source+fmt.Sprintf("import \"example.com/outside/%s\"\n", name)
		}
		calls += fmt.Sprintf("%q: %[1]s,\n", e.call)
	}
	write(t, source+"func main() { map[string]func(){\n"+calls+"}[os.Args[1]]() }\n", outside, "main.go")

	root, err := filepath.Abs(project)
	if err != nil {
		t.Fatal(err)
	}
	requirements := regexp.MustCompile(`(?m)^module .*`).ReplaceAllString(read(t, project, "go.mod"), "module example.com/outside")
	write(t, fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, module, root), outside, "go.mod")
	write(t, read(t, project, "go.sum"), outside, "go.sum")
	program := filepath.Join(outside, "examples")
	compile := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, ".")
	compile.Dir, compile.Env = outside, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func read(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, content string, path ...string) {
	name := filepath.Join(path...)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
