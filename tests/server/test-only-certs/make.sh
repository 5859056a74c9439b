#!/usr/bin/env bash
# Remakes the certificates that the server's tests use. Their keys are public: trust them nowhere.
# Like Crossplane's, they have PKCS#1 RSA keys, and one subject and serial for a CA and its leaves.
set -euo pipefail
cd "$(dirname "$0")"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
subject="/CN=TEST ONLY"

# issue KEY CERTIFICATE PURPOSE LAST_YEAR
issue() {
  : >"$scratch/index"
  echo 07E6 >"$scratch/serial"
  openssl req -new -key "$1" -subj "$subject" -out "$scratch/request"
  openssl ca -batch -notext -name ca -cert ca.crt -keyfile ca.key -in "$scratch/request" \
    -startdate 20200101000000Z -enddate "${4}1231000000Z" -out "$2" -config /dev/stdin <<CONFIG
[ca]
database = $scratch/index
serial = $scratch/serial
new_certs_dir = $scratch
default_md = sha256
policy = policy
x509_extensions = leaf
[policy]
commonName = supplied
[leaf]
basicConstraints = critical,CA:FALSE
keyUsage = critical,digitalSignature,keyEncipherment,dataEncipherment
extendedKeyUsage = $3
subjectAltName = DNS:function.test
CONFIG
}

for authority in first second; do
  mkdir -p "$authority"
  (
    cd "$authority"
    for name in ca tls client; do
      openssl genrsa -traditional -out "$name.key" 2048
    done
    openssl req -x509 -key ca.key -subj "$subject" -set_serial 2022 -days 36500 -out ca.crt
    issue tls.key tls.crt serverAuth 2120
    issue tls.key expired.crt serverAuth 2020
    issue client.key client.crt clientAuth 2120
    rm ca.key
    chmod 644 ./*
  )
done
