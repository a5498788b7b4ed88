//! The arguments that say which objects are meant.

use std::path::PathBuf;

use clap::ArgAction;

#[derive(clap::Args)]
pub struct Files {
    /// A manifest, a folder of them, a URL, or - for standard input; repeatable
    #[arg(short = 'f', long = "filename", value_name = "FILE", allow_hyphen_values = true)]
    pub paths: Vec<PathBuf>,

    /// Also read the folders inside a folder
    #[arg(short = 'R', long, action = ArgAction::SetTrue)]
    pub recursive: Option<bool>,

    /// A folder to render with the kustomize or kubectl on PATH
    #[arg(short, long, value_name = "DIR", conflicts_with = "paths")]
    pub kustomize: Option<PathBuf>,

    /// Only the objects with these labels, such as app=web or 'tier in (a,b)'
    #[arg(short = 'l', long, value_name = "LABELS")]
    pub selector: Option<String>,
}

#[derive(clap::Args)]
pub struct Objects {
    /// KIND/NAME..., or KIND NAME..., or with a selector or --all, KIND[,KIND...]
    #[arg(value_name = "OBJECT", conflicts_with_all = ["paths", "kustomize"])]
    pub words: Vec<String>,

    #[command(flatten)]
    pub files: Files,

    /// Only the objects with these fields, such as status.phase=Running
    #[arg(long, value_name = "FIELDS", conflicts_with_all = ["paths", "kustomize"])]
    pub field_selector: Option<String>,

    /// Every object of the kinds
    #[arg(long)]
    pub all: bool,

    /// Select in every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}
