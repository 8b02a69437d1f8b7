fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    // The compiler notices a change to an embedded file, but not a new file in a folder whose files are all embedded.
    println!("cargo::rerun-if-changed=programs");
    println!("cargo::rerun-if-changed=src/lang/std");
    println!("cargo::rerun-if-changed=src/tools/capture/pmpi");
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(std::env::var("OUT_DIR")?).process()
}
