package command

import (
	"errors"
	"maps"
)

// The names under which a data directory keeps what commands store beside the keys.
const (
	usersSetting     = "users"     // as ACL LIST shows them, since the commands would give passwords away
	functionsSetting = "functions" // the source of each library
)

// saveSettings logs what a [Durable] command may have changed.
func (c *Call) saveSettings() {
	if c.Spec.Is(Admin) {
		c.Tx.Save(usersSetting, c.Users.Export)
	} else {
		c.Tx.Save(functionsSetting, c.Scripts.Libraries)
	}
}

// Settings returns the users, the functions and the settings of Search, as a data directory keeps them.
func (s *Shared) Settings() map[string][]string {
	settings := map[string][]string{usersSetting: s.Users.Export(), functionsSetting: s.Scripts.Libraries()}
	maps.Copy(settings, s.Search.Settings())
	return settings
}

// Restore takes the users and functions from a data directory's settings.
func (s *Shared) Restore(settings map[string][]string) error {
	return errors.Join(s.Users.Import(settings[usersSetting]), s.LoadFunctions(settings[functionsSetting]))
}

// LoadFunctions loads libraries from their sources.
func (s *Shared) LoadFunctions(sources []string) (err error) {
	for _, source := range sources {
		_, failure := s.Scripts.LoadLibrary(s.Server.Context(), source, false)
		err = errors.Join(err, failure)
	}
	return err
}
