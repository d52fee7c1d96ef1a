//! Compiles `agent/rewind.c`, since the machine of a Python user need not have a C compiler.

use std::path::PathBuf;
use std::{env, fs};

const SOURCE: &str = "agent/rewind.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let library = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("rewind.so");
    if !env::var("TARGET").is_ok_and(|target| target.starts_with("x86_64-unknown-linux")) {
        // An empty file does not load, and each trial then gets a fork.
        return fs::write(library, "").expect("the build's folder is writable");
    }
    let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    compiler.args(["-shared", "-nostdlib", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-Wl,-z,now"]);
    let status = compiler.args([SOURCE, "-o"]).arg(library).status().expect("a C compiler is installed");
    assert!(status.success(), "{SOURCE} does not compile");
}
