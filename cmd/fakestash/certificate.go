package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"slices"
	"time"
)

const (
	certificateLife = 800 * 24 * time.Hour // Apple's systems refuse more than 825 days
	renewBefore     = 30 * 24 * time.Hour
)

// keptCertificate returns a TLS configuration for the address, and the file of
// its self-signed certificate. The certificate is no authority: whoever trusts
// it trusts it for this machine's names alone.
func keptCertificate(addr address) (*tls.Config, string, error) {
	name := "tls-cert.pem"
	hosts := []string{"localhost", loopback, "::1", "host.docker.internal"}
	if !addr.isWildcard() && !slices.Contains(hosts, addr.host) {
		// This host gets a file of its own, so that the usual one never changes under those who trust it.
		name = "tls-cert-" + url.QueryEscape(addr.host) + ".pem"
		hosts = append(hosts, addr.host)
	}
	keyPEM, _, err := keep("tls-key.pem", func(content []byte) bool { return parseKey(content) != nil }, newKey)
	if err != nil {
		return nil, "", err
	}
	usable := func(certPEM []byte) bool {
		pair, err := tls.X509KeyPair(certPEM, keyPEM)
		return err == nil && time.Until(pair.Leaf.NotAfter) > renewBefore &&
			!slices.ContainsFunc(hosts, func(host string) bool { return pair.Leaf.VerifyHostname(host) != nil })
	}
	certPEM, path, err := keep(name, usable, func() ([]byte, error) { return newCertificate(parseKey(keyPEM), hosts) })
	if err != nil {
		return nil, "", err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	return &tls.Config{Certificates: []tls.Certificate{pair}}, path, err
}

func newKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), err
}

// parseKey returns nil for a damaged key.
func parseKey(content []byte) *ecdsa.PrivateKey {
	block, _ := pem.Decode(content)
	if block == nil {
		return nil
	}
	key, _ := x509.ParseECPrivateKey(block.Bytes)
	return key
}

func newCertificate(key *ecdsa.PrivateKey, hosts []string) ([]byte, error) {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "fakestash"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(certificateLife),
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}
