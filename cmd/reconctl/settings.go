package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/database"
)

func configFlag() cli.Flag {
	return &cli.StringFlag{Name: "config", Usage: "the configuration `FILE`", DefaultText: config.DefaultFile, EnvVars: []string{"RECONCTL_CONFIG"}}
}

// settingsFlags are the flags of every command that uses the service's configuration or database, after its own.
func settingsFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		configFlag(),
		&cli.StringFlag{Name: "database-url", Usage: "the `URL` of PostgreSQL", DefaultText: "a private one in the data folder", EnvVars: []string{"RECONCTL_DATABASE_URL"}},
		&cli.StringFlag{Name: "data-dir", Usage: "the `FOLDER` of the private PostgreSQL", DefaultText: "reconctl-data, beside the configuration", EnvVars: []string{"RECONCTL_DATA_DIR"}},
	)
}

// configPath does not look for the system's file if the command names its database, and so needs none.
func configPath(c *cli.Context) string {
	program, err := os.Executable()
	if err != nil || cmp.Or(c.String("config"), c.String("database-url"), c.String("data-dir")) != "" {
		return cmp.Or(c.String("config"), config.DefaultFile)
	}
	return config.Find(program)
}

// loadSettings reads the configuration and lays the flags over it. Only a file that was named must exist.
func loadSettings(c *cli.Context) (*config.Config, error) {
	path := configPath(c)
	settings, err := config.Load(path)
	if path == config.SystemFile && errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; run this with sudo, or give --server and your token", err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if c.String("config") != "" {
			return nil, fmt.Errorf("%w; `reconctl init` writes a configuration", err)
		}
		settings, err = config.Default(), nil
	}
	if err != nil {
		return nil, err
	}
	if url := c.String("database-url"); url != "" {
		settings.DatabaseURL = config.NewSecret(url)
	}
	settings.DataDir = cmp.Or(c.String("data-dir"), settings.DataDir)
	businessZone.Store(settings.Zone.Location)
	c.App.Metadata[configuredLanguage] = settings.Language
	return settings, nil
}

// withDatabase runs a command's work on the database that a server has made, starting the private one for as long as it takes.
func withDatabase(c *cli.Context, work func(*config.Config, *database.Database) error) (err error) {
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	db, err := database.Open(c.Context, settings, false, nil)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := db.Close(); closeErr != nil {
			err = errors.Join(err, closeErr)
		}
	}()
	return work(settings, db)
}

// noArguments refuses a stray argument, which is most often a flag's value without its flag.
func noArguments(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(c, fmt.Errorf("unexpected argument %q", c.Args().First()), false)
	}
	return nil
}
