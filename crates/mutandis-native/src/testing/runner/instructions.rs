//! Finding the instructions by which a program asks the kernel or the processor's clock directly, past the C library.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

/// It is true wherever the code cannot be read.
pub fn asks_directly(file: &object::File) -> bool {
    let code = Vec::from_iter(file.sections().filter(|section| section.kind() == SectionKind::Text));
    let mut functions =
        Vec::from_iter(file.symbols().chain(file.dynamic_symbols()).map(|symbol| symbol.address()));
    functions.sort_unstable();
    let asks = |section: &object::Section| {
        let start_before = |offset: usize| {
            let earlier = functions.partition_point(|&start| start <= section.address() + offset as u64);
            functions[..earlier].last().map_or(0, |start| start.saturating_sub(section.address()) as usize)
        };
        section.data().ok().is_none_or(|bytes| is_among(bytes, start_before))
    };
    code.is_empty() || code.iter().any(asks)
}

/// The bytes of such an instruction may also be part of another. So they are decoded from the start of their function, which
/// `start_before` gives for an offset.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn is_among(code: &[u8], start_before: impl Fn(usize) -> usize) -> bool {
    use iced_x86::{Decoder, DecoderOptions, Mnemonic::*};
    let opcodes: [&[u8]; 5] = [b"\x0f\x05", b"\x0f\x34", b"\xcd\x80", b"\x0f\x31", b"\x0f\x01\xf9"];
    let mut places =
        Vec::from_iter(opcodes.iter().flat_map(|opcode| memchr::memmem::find_iter(code, opcode)));
    places.sort_unstable();
    let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
    places.into_iter().any(|place| {
        let is_placed = decoder.set_position(start_before(place).max(decoder.position())).is_ok();
        let next = || (decoder.position() <= place).then(|| decoder.decode().mnemonic());
        !is_placed
            || std::iter::from_fn(next)
                .any(|found| matches!(found, Syscall | Sysenter | Int | Rdtsc | Rdtscp | INVALID))
    })
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn is_among(code: &[u8], _: impl Fn(usize) -> usize) -> bool {
    // On 64-bit Arm these are `svc`, and `mrs` from one of the counters.
    let asks = |word: u32| word & 0xffe0_001f == 0xd400_0001 || word & 0xffff_ff00 == 0xd53b_e000;
    !cfg!(target_arch = "aarch64") || code.as_chunks().0.iter().copied().map(u32::from_le_bytes).any(asks)
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    #[test]
    fn bytes_within_another_instruction_are_no_system_call() {
        let (load, nop) = (&b"\xb8\x0f\x05\x0f\x31"[..], &b"\x90"[..]);
        let asks = |instruction: &[u8]| super::is_among(&[load, instruction, load].concat(), |_| 0);
        let direct: [&[u8]; 5] = [b"\x0f\x05", b"\x48\x0f\x05", b"\xcd\x80", b"\x0f\x31", b"\x0f\x01\xf9"];
        assert_eq!((asks(nop), direct.map(asks)), (false, [true; 5]));
    }
}
