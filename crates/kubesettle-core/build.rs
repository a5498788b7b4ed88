//! Lists the files of the catalogue, so that adding one needs no code.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=catalogue");
    let mut groups = Vec::new();
    for entry in fs::read_dir("catalogue")? {
        groups.extend(entry?.file_name().to_string_lossy().strip_suffix(".yaml").map(str::to_owned));
    }
    groups.sort();
    let line = |group: &String| {
        format!(
            "File::new({group:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/catalogue/{group}.yaml\"))),\n"
        )
    };
    let table =
        format!("static FILES: [File; {}] = [\n{}];\n", groups.len(), groups.iter().map(line).collect::<String>());
    fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("catalogue.rs"), table)
}
