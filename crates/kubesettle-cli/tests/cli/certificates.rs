//! Which certificates of servers and clients are accepted, compared with kubectl.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, date_time_ymd,
};
use serde_json::{Value, json};
use testkit::Identity;

use crate::support::manifests::Edit;
use crate::support::{Bench, CLUSTER, Invocation};

type Certificate = CertifiedIssuer<'static, KeyPair>;

const WAIT: &str = "wait namespace/default --for=create";

/// It is for 127.0.0.1, and self-signed if it has no issuer.
fn issue(name: &str, issuer: Option<&Certificate>, changes: &[fn(&mut CertificateParams)]) -> Certificate {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    changes.iter().for_each(|change| change(&mut params));
    let key = KeyPair::generate().unwrap();
    match issuer {
        Some(issuer) => CertifiedIssuer::signed_by(params, key, issuer).unwrap(),
        None => CertifiedIssuer::self_signed(params, key).unwrap(),
    }
}

fn ca(params: &mut CertificateParams) {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
}

fn expired(params: &mut CertificateParams) {
    params.not_after = date_time_ymd(2001, 1, 1);
}

fn not_yet_valid(params: &mut CertificateParams) {
    params.not_before = date_time_ymd(2201, 1, 1);
}

fn for_another_name(params: &mut CertificateParams) {
    params.subject_alt_names = CertificateParams::new(["other.test".to_owned()]).unwrap().subject_alt_names;
}

fn for_clients(params: &mut CertificateParams) {
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
}

fn with_unknown_critical_extension(params: &mut CertificateParams) {
    let mut extension = CustomExtension::from_oid_content(&[1, 2, 3, 4], vec![5, 0]);
    extension.set_criticality(true);
    params.custom_extensions.push(extension);
}

/// Both programs must accept the server's chain, or both refuse it, kubesettle for the given reason.
#[track_caller]
fn check(bench: &Bench<'_>, chain: &[&Certificate], authority: &Certificate, expected: Result<(), &str>) {
    let certificate = chain.iter().map(|certificate| certificate.pem()).collect();
    let proxy = CLUSTER.start_proxy_as(&Identity { certificate, key: chain[0].key().serialize_pem() }).unwrap();
    let cluster = json!({"server": proxy.server(), "certificate-authority": bench.file("ca.crt", authority.pem())});
    let kubeconfig = CLUSTER.kubeconfig_for(json!({})).with("clusters/0/cluster", cluster);
    // kubectl would ask for a name and a password if the user had no login. The proxy ignores this one.
    let file = bench.file("kubeconfig", kubeconfig.with("users/0/user", json!({"username": "a", "password": "b"})));
    let kubectl = CLUSTER.kubectl().env("KUBECONFIG", &file).args(["get", "--raw", &proxy.server()]).output().unwrap();
    let complaint = String::from_utf8_lossy(&kubectl.stderr);
    assert_eq!(complaint.contains("x509"), expected.is_err(), "{complaint}");
    let mut run = Invocation::start(bench.kubesettle(WAIT).env("KUBECONFIG", &file));
    match expected {
        Ok(()) => drop(run.exits(0)),
        Err(reason) => {
            run.exits(4).error_has("invalid peer certificate").error_has(reason);
            assert!(proxy.requests(|_| true).is_empty());
        }
    }
}

#[test]
fn a_servers_own_certificate_can_be_the_authority() {
    let bench = Bench::new();
    let root = issue("root", None, &[ca]);
    for server in [issue("server", None, &[]), issue("server", None, &[ca]), issue("server", Some(&root), &[])] {
        check(&bench, &[&server], &server, Ok(()));
    }
}

#[test]
fn a_certificate_that_is_its_own_authority_is_still_checked() {
    let bench = Bench::new();
    for (change, reason) in [
        (for_another_name as fn(&mut CertificateParams), "not valid for name"),
        (expired, "certificate expired"),
        (not_yet_valid, "not valid yet"),
        (for_clients, "not for server authentication"),
        (with_unknown_critical_extension, "UnsupportedCriticalExtension"),
    ] {
        let server = issue("server", None, &[ca, change]);
        check(&bench, &[&server], &server, Err(reason));
    }
}

#[test]
fn trust_in_one_servers_certificate_extends_to_no_other() {
    let bench = Bench::new();
    let root = issue("root", None, &[ca]);
    let trusted = issue("server", Some(&root), &[]);
    let sibling = issue("server", Some(&root), &[]);
    check(&bench, &[&sibling], &trusted, Err("unknown authority"));
    check(&bench, &[&sibling, &trusted], &trusted, Err("unknown authority"));
    check(&bench, &[&issue("child", Some(&trusted), &[])], &trusted, Err("is not allowed to sign"));
    check(&bench, &[&issue("root", None, &[ca])], &root, Err("nor signed by one"));
}

#[test]
fn a_servers_certificate_may_be_marked_as_a_ca() {
    let bench = Bench::new();
    let root = issue("root", None, &[ca]);
    check(&bench, &[&issue("server", Some(&root), &[ca])], &root, Ok(()));
    check(&bench, &[&issue("server", Some(&root), &[ca, expired])], &root, Err("certificate expired"));
    check(&bench, &[&issue("server", Some(&root), &[ca, for_another_name])], &root, Err("not valid for name"));
    let namesake = issue("root", None, &[ca]);
    check(&bench, &[&issue("server", Some(&namesake), &[ca])], &root, Err("nor signed by one"));
}

#[test]
fn the_authority_itself_is_checked() {
    let bench = Bench::new();
    for (change, expected) in [
        (ca as fn(&mut CertificateParams), Ok(())),
        (|params| params.is_ca = IsCa::Ca(BasicConstraints::Constrained(1)), Ok(())),
        (|params| params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0)), Err("unknown authority")),
        (|params| params.key_usages = vec![KeyUsagePurpose::DigitalSignature], Err("is not allowed to sign")),
        (expired, Err("its certificate authority has expired")),
        (for_clients, Err("its certificate authority is not for server authentication")),
    ] {
        let root = issue("root", None, &[ca, change]);
        let intermediate = issue("intermediate", Some(&root), &[ca]);
        check(&bench, &[&issue("server", Some(&intermediate), &[]), &intermediate], &root, expected);
    }
}

fn user(bench: &Bench<'_>, certificate: &str, key: &str) -> Value {
    json!({"client-certificate": bench.file("me.crt", certificate), "client-key": bench.file("me.key", key)})
}

#[test]
fn a_v1_client_certificate_logs_in_with_its_key_in_any_form() {
    let mut bench = Bench::new();
    let Identity { certificate, key } = CLUSTER.issue_v1_certificate().unwrap();
    // In PKCS #8, the P-384 key in SEC 1 comes after a header of this length.
    let sec1 = pem::encode(&pem::Pem::new("EC PRIVATE KEY", &pem::parse(&key).unwrap().contents()[27..]));
    let parameters = pem::encode(&pem::Pem::new("EC PARAMETERS", *b"\x06\x05\x2b\x81\x04\x00\x22"));
    let both = format!("Bag Attributes\n{certificate}{key}");
    for (certificate, key) in [(&certificate, &key), (&certificate, &format!("{parameters}{sec1}")), (&both, &both)] {
        bench.log_in_with(user(&bench, certificate, key));
        bench.run(WAIT).exits(0);
    }
}

/// Only the name of the curve changes, which is all that kubesettle looks at.
fn p521_certificate() -> String {
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "testkit");
    ca(&mut params);
    let mut der = params.self_signed(&key).unwrap().der().to_vec();
    let curve = der.windows(5).position(|bytes| bytes == [0x2b, 0x81, 0x04, 0x00, 0x22]).unwrap();
    der[curve + 4] = 0x23;
    pem::encode(&pem::Pem::new("CERTIFICATE", der))
}

#[test]
fn a_key_that_cannot_be_used_is_named_as_the_cause() {
    let mut bench = Bench::new();
    let Identity { certificate, key } = CLUSTER.issue_v1_certificate().unwrap();
    for (certificate, key, reason) in [
        (&p521_certificate(), &key, "it is a P-521 key"),
        (&certificate, &CLUSTER.issue_certificate().unwrap().key, "it does not belong to the client certificate"),
        (&certificate, &key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "it is encrypted"),
        (&certificate, &certificate, "it holds no private key"),
    ] {
        bench.log_in_with(user(&bench, certificate, key));
        bench.run(WAIT).exits(4).error_has(reason);
    }
    bench.file("ca.crt", p521_certificate());
    bench.log_in_with(user(&bench, &certificate, &key));
    bench.run(&format!("{WAIT} --certificate-authority ca.crt")).exits(4).error_has("authority has a P-521 key");
}
