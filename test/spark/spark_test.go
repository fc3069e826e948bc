//go:build spark

package spark_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/formats/table"
)

const first, second = "2026-03-14", "2026-03-15"

func onSpark(master string, flags ...string) []string {
	return slices.Concat(flags, []string{"--spark", master, "--spark-work", "work"})
}

// column gives one of a CSV's or a Parquet file's.
func column(t *testing.T, file *table.File, name string) (cells []string) {
	defer func() { must(0, file.Close()) }()
	found := must(file.Entries[0].Table(func(h table.Header) int { return h.Count(name) }))
	must(0, found.Scan(t.Context(), func(rows *table.Rows) error {
		for rows.Next() {
			cells = append(cells, string(rows.Cell(found.Column(name))))
		}
		return nil
	}))
	return cells
}

// The day is large enough for its files to be read in pieces.
func TestADayWithItsCarryFundsAndBank(t *testing.T) {
	root := generate(t, fixtures.Options{Seed: 1, Days: 2, Orders: 60_000, Faults: 200, Settlement: true})
	must(0, os.WriteFile(filepath.Join(root, "carry"), []byte(reconcile(t, root, books(root, first)...).outputs["carry-out"]), 0o600))
	flags := append(books(root, second), "--carry-in", "carry")
	alone := reconcile(t, root, flags...)
	reconcile(t, root, onSpark("local[2]", flags...)...).mustEqual(t, alone)

	part := func(name string) *table.File {
		return must(table.Open(filepath.Join(root, "work", name, "day="+second, "part-0.parquet"), table.Options{}))
	}
	keys := column(t, must(table.FromBytes("findings", []byte(alone.outputs["findings"]), table.Options{})), "key")
	if got := column(t, part("findings"), "finding_key"); len(keys) == 0 || !slices.Equal(got, keys) {
		t.Errorf("Parquet has %d findings, and the CSV %d", len(got), len(keys))
	}
	if got := column(t, part("totals"), "account"); !slices.Contains(got, "wechat") || !slices.Contains(got, "alipay") {
		t.Errorf("there are totals of %q", got)
	}
	if left := must(filepath.Glob(filepath.Join(root, "work", "_*"))); left != nil {
		t.Errorf("the run left %q", left)
	}
}

func TestAShopsExportOnAClusterThatLosesAWorker(t *testing.T) {
	root, master, doomedFolder := generate(t, fixtures.Options{Seed: 2, Shape: fixtures.Items, Orders: 20_000, Faults: 100, OwnNumbers: true}), startMaster(t), t.TempDir()
	start(t, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", t.TempDir(), master)
	doomed := start(t, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", doomedFolder, master)

	done, killed := make(chan struct{}), make(chan bool, 1)
	go func() {
		defer close(killed)
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
			if exec.Command("pgrep", "-f", "^"+doomedFolder+".* spark-task").Run() == nil {
				doomed.kill()
				killed <- true
				return
			}
		}
	}()
	got := reconcile(t, root, onSpark(master, books(root, first)...)...)
	if close(done); !<-killed {
		t.Error("the worker never had a task")
	}
	got.mustEqual(t, reconcile(t, root, books(root, first)...))
}

func TestFaultsInAnyPieceAreListedAsOnOneMachine(t *testing.T) {
	root := generate(t, fixtures.Options{Seed: 3, Orders: 80_000})
	path := filepath.Join(root, first, "orders.csv")
	rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))))).ReadAll())
	for _, line := range []int{7, len(rows) - 3} {
		rows[line-1][slices.Index(rows[0], "amount")] = "lots"
	}
	var text strings.Builder
	must(0, csv.NewWriter(&text).WriteAll(rows))
	must(0, os.WriteFile(path, []byte(text.String()), 0o600))

	got := reconcile(t, root, onSpark("local[2]", books(root, first)...)...)
	got.mustEqual(t, reconcile(t, root, books(root, first)...))
	if want := fmt.Sprintf(`orders.csv:%d: column "amount": "lots"`, len(rows)-3); !got.failed || !strings.Contains(got.outputs["stderr"], want) {
		t.Errorf("got %q, want %q", got.outputs["stderr"], want)
	}
	if left := must(filepath.Glob(filepath.Join(root, "work", "*"))); left != nil {
		t.Errorf("the failed run left %q", left)
	}
}

// Only Spark opens an address, so file: takes the same way as hdfs:.
func TestAWarehousesFoldersAtAnAddress(t *testing.T) {
	root := generate(t, fixtures.Options{Seed: 4, Orders: 2000, Faults: 50})
	export := exec.CommandContext(t.Context(), "spark-submit", "--master", "local[1]", must(filepath.Abs("testdata/warehouse.py")), first+"/orders.csv", "orders [all]")
	export.Dir = root
	if output, err := export.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	findings := func(r ran) []string {
		if r.failed {
			t.Fatal(r.outputs["stderr"])
		}
		return column(t, must(table.FromBytes("findings", []byte(r.outputs["findings"]), table.Options{})), "key")
	}
	flags := books(root, first)
	want := findings(reconcile(t, root, flags...))
	flags[slices.Index(flags, "--orders")+1] = "orders [all]"
	if got := findings(reconcile(t, root, flags...)); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("one machine finds %q in Parquet, and %q in CSV", got, want)
	}
	for _, flag := range []string{"--orders", "--statement"} {
		flags[slices.Index(flags, flag)+1] = "file:" + filepath.Join(root, flags[slices.Index(flags, flag)+1])
	}
	if got := findings(reconcile(t, root, onSpark("local[2]", flags...)...)); !slices.Equal(got, want) {
		t.Errorf("Spark finds %q, want %q", got, want)
	}
}

func TestSparksOwnFailureIsOneLine(t *testing.T) {
	root := generate(t, fixtures.Options{Orders: 10})
	t.Setenv("TMPDIR", t.TempDir()) // for the log
	for master, want := range map[string]string{"nonsense": "Master must", "local[1]": "nowhere.csv does not exist"} {
		got := reconcile(t, root, onSpark(master, "--date", first, "--orders", first+"/orders.csv", "--refunds", "file:/nowhere.csv")...)
		if words := got.outputs["stderr"]; !got.failed || !strings.Contains(words, want) || strings.Count(words, "\n") != 1 {
			t.Errorf("%s: got %q, want one line with %q", master, words, want)
		}
	}
}
