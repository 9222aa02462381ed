package main

import (
	"os"
	"path/filepath"
	"slices"
)

// systemBundles are where Debian, Red Hat, SUSE, and Alpine or macOS keep their root certificates.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

// trust returns the variables that make a child trust the certificate. Each names
// a single file, so it writes into dir one that also holds what the child would
// have trusted anyway.
func trust(certificate, dir string) ([]string, error) {
	ours, err := os.ReadFile(certificate)
	if err != nil {
		return nil, err
	}
	env := []string{"FAKESTASH_CA_CERT=" + certificate}
	for name, defaults := range map[string][]string{"NODE_EXTRA_CA_CERTS": nil, "SSL_CERT_FILE": systemBundles} {
		var before []byte
		for _, path := range slices.Concat([]string{os.Getenv(name)}, defaults) {
			before, err = os.ReadFile(path)
			if err == nil {
				break
			}
		}
		bundle := filepath.Join(dir, name+".pem")
		if err := os.WriteFile(bundle, slices.Concat(ours, before), 0o600); err != nil {
			return nil, err
		}
		env = append(env, name+"="+bundle)
	}
	return env, nil
}
