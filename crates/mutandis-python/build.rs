//! Compiles the agent's C code, since the machine of a Python user need not have a C compiler.

use std::path::PathBuf;
use std::{env, fs};

/// Each library, and a part of the names of the targets that it works on.
const LIBRARIES: [(&str, &str); 2] = [("compare", "-linux-"), ("rewind", "x86_64-unknown-linux")];

fn main() {
    for (name, targets) in LIBRARIES {
        let source = format!("agent/{name}.c");
        println!("cargo::rerun-if-changed={source}");
        let library =
            PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join(format!("{name}.so"));
        if !env::var("TARGET").is_ok_and(|target| target.contains(targets)) {
            // An empty file does not load, and the agent then does without it.
            fs::write(library, "").expect("the build's folder is writable");
            continue;
        }
        let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
        compiler.args(["-shared", "-nostdlib", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-Wl,-z,now"]);
        let status = compiler.args([&source, "-o"]).arg(library).status().expect("a C compiler is installed");
        assert!(status.success(), "{source} does not compile");
    }
}
