//! The certificates of one throw-away cluster.

use anyhow::{Result, anyhow};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, SigningKey,
};

/// A certificate and its key, in PEM.
pub struct Identity {
    /// The certificate.
    pub certificate: String,
    /// Its private key.
    pub key: String,
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = named("testkit", Vec::new())?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Ok(Self(CertifiedIssuer::self_signed(params, KeyPair::generate()?)?))
    }

    pub fn certificate(&self) -> String {
        self.0.pem()
    }

    pub fn server(&self) -> Result<Identity> {
        self.issue(named("kube-apiserver", vec!["127.0.0.1".into()])?, ExtendedKeyUsagePurpose::ServerAuth)
    }

    pub fn administrator(&self) -> Result<Identity> {
        let mut params = named("administrator", Vec::new())?;
        params.distinguished_name.push(DnType::OrganizationName, "system:masters");
        self.issue(params, ExtendedKeyUsagePurpose::ClientAuth)
    }

    /// An administrator's certificate in X.509 v1, which has no version and no extensions. rcgen cannot write that.
    pub fn administrator_v1(&self) -> Result<Identity> {
        let Identity { certificate, key } = self.administrator()?;
        let parts = split_sequence(pem::parse(certificate)?.contents())?;
        let fields = split_sequence(&parts[0])?;
        let signed = join_sequence(&fields[1..fields.len() - 1]);
        let signature = self.0.key().sign(&signed)?;
        let signature = yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, signature.len() * 8));
        let der = join_sequence(&[signed, parts[1].clone(), signature]);
        Ok(Identity { certificate: pem::encode(&pem::Pem::new("CERTIFICATE", der)), key })
    }

    fn issue(&self, mut params: CertificateParams, purpose: ExtendedKeyUsagePurpose) -> Result<Identity> {
        params.extended_key_usages.push(purpose);
        let key = KeyPair::generate()?;
        Ok(Identity { certificate: params.signed_by(&key, &self.0)?.pem(), key: key.serialize_pem() })
    }
}

fn split_sequence(der: &[u8]) -> Result<Vec<Vec<u8>>> {
    let items = yasna::parse_der(der, |reader| reader.collect_sequence_of(|item| item.read_der()));
    items.map_err(|error| anyhow!("{error}"))
}

fn join_sequence(items: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|writer| items.iter().for_each(|item| writer.next().write_der(item)))
    })
}

fn named(name: &str, hosts: Vec<String>) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}
