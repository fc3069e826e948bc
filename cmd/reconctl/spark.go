package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/spark"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

func init() { commands = append(commands, sparkTaskCommand) }

func sparkFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "spark", Usage: "read and match on Apache Spark, whose `MASTER` is such as local[4], yarn or spark://host:7077"},
		&cli.StringFlag{Name: "spark-work", Usage: "a `FOLDER` that every executor can write to; it gets the findings and totals as Parquet"},
	}
}

// runJob runs it on Spark if the flags say so.
func runJob(c *cli.Context, job files.Job) (*reconcile.Result, error) {
	switch master, work := c.String("spark"), c.String("spark-work"); {
	case master == "" && work == "":
		return files.Run(c.Context, job)
	case master == "" || work == "":
		return nil, errors.New("give --spark and --spark-work together, as in --spark local[4] --spark-work work/")
	case c.String("zone") == "Local":
		return nil, errors.New("--zone Local may be another zone on each executor; name it, as in Asia/Shanghai")
	}
	session, err := spark.Start(c.Context, c.String("spark"), c.String("spark-work"))
	if err != nil {
		return nil, err
	}
	defer session.Close() //nolint:errcheck // only temporary files, and the outputs are in place or not by then
	job.Cluster = session
	return files.Run(c.Context, job)
}

func sparkTaskCommand() *cli.Command {
	return &cli.Command{
		Name: "spark-task", Usage: "do an executor's share of reconcile --spark", ArgsUsage: "MODE", Hidden: true,
		Action: func(c *cli.Context) error { return spark.Task(c.Context, c.Args().First(), os.Stdin, c.App.Writer) },
	}
}
