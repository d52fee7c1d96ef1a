//! Stepping a process until it is back in the state in which it was stopped.
//!
//! Each instruction is decoded before it runs. Its result must follow from the registers and from memory that only this
//! process can change, so a system call, the clock, a random number and shared memory each end the attempt. If all registers
//! and all the memory that was touched then hold what they held at first, the same steps will follow for ever.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::time::{Duration, Instant};

use iced_x86::{
    CpuidFeature, Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, Mnemonic,
    OpKind, Register, UsedMemory,
};
use libc::user_regs_struct;

use super::tracee::Tracee;
use crate::testing::runner::procfs::Mapping;

/// Memory is compared in aligned pieces of this many bytes.
const PIECE: usize = 32;
const LONGEST_INSTRUCTION: u64 = 15;
/// The code segment of a process that runs in 64-bit mode.
const LONG_MODE: u64 = 0x33;
/// The trap flag and the resume flag are the stepping's, and not the program's.
const FLAGS_OF_STEPPING: u64 = 1 << 8 | 1 << 16;

/// The parts of the instruction set that only compute. Those with a clock, a random number or a system call are absent.
const COMPUTING: &[CpuidFeature] = {
    use CpuidFeature::*;
    &[
        INTEL8086,
        INTEL186,
        INTEL386,
        INTEL486,
        X64,
        CMOV,
        MULTIBYTENOP,
        PAUSE,
        CET_IBT,
        FPU,
        FPU287,
        FPU387,
        SSE,
        SSE2,
        SSE3,
        SSSE3,
        SSE4_1,
        SSE4_2,
        AVX,
        AVX2,
        FMA,
        AVX512F,
        AVX512VL,
        AVX512BW,
        AVX512DQ,
        BMI1,
        BMI2,
        LZCNT,
        POPCNT,
        MOVBE,
    ]
};
/// These show or change the trap flag, read the processor's own tables, or do not name the memory that they use.
const NOT_FOR_STEPPING: &[Mnemonic] = {
    use Mnemonic::*;
    &[Pushf, Pushfq, Popf, Popfq, Iret, Iretd, Iretq, Lss, Lar, Lsl, Sgdt, Sidt, Sldt, Smsw, Str, Enter]
};
/// With a register as the number of the bit, these reach beyond their operand in memory.
const BIT_TESTS: &[Mnemonic] = &[Mnemonic::Bt, Mnemonic::Btc, Mnemonic::Btr, Mnemonic::Bts];

/// An instruction that only computes.
struct Step {
    memory: Vec<UsedMemory>,
    /// It has a `rep` prefix. A step then makes one iteration, and `memory` is that of one.
    repeats: bool,
}

/// Succeeds if the process is back in its present state within the `allowance`.
pub fn find(tracee: &mut Tracee, allowance: Duration) -> Option<()> {
    // The decoder makes its tables on first use, which is no part of the allowance.
    let (mut factory, _) = (InstructionInfoFactory::new(), Decoder::new(64, &[], DecoderOptions::NONE));
    let (started, private) = (Instant::now(), private_memory(&tracee.mappings));
    let (first, extended, rseq) = (tracee.registers()?, tracee.extended_registers()?, tracee.rseq_area()?);
    let is_private = |piece: u64| {
        private.iter().any(|range| range.contains(&piece))
            && (piece >= rseq.end || piece + PIECE as u64 <= rseq.start)
    };
    // What each piece of memory held before it was first touched.
    let (mut pieces, mut steps, mut now) = (HashMap::<u64, [u8; PIECE]>::new(), HashMap::new(), first);
    while now.cs == LONG_MODE && started.elapsed() < allowance {
        let step = match steps.entry(now.rip) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(decode(tracee, now.rip, &mut factory)?),
        };
        for memory in &step.memory {
            let start = memory.virtual_address(0, |register, _, _| value_of(register, &now))?;
            let end = start.checked_add(memory.memory_size().size() as u64)?;
            for piece in (start - start % PIECE as u64..end).step_by(PIECE) {
                if let Entry::Vacant(new) = pieces.entry(piece) {
                    is_private(piece).then(|| tracee.read(piece, new.insert([0; PIECE])))??;
                }
            }
        }
        tracee.step()?;
        let before = std::mem::replace(&mut now, tracee.registers()?);
        if step.repeats && before.rcx.wrapping_sub(now.rcx) > 1 {
            return None;
        }
        let is_as_at_first = |(&piece, at_first): (&u64, &[u8; PIECE])| {
            let mut bytes = [0; PIECE];
            tracee.read(piece, &mut bytes).is_some() && bytes == *at_first
        };
        if now.rip == first.rip
            && words(&now) == words(&first)
            && pieces.iter().all(is_as_at_first)
            && tracee.extended_registers()? == extended
        {
            return Some(());
        }
    }
    None
}

/// The memory that nothing but the process itself changes: its stack, its heap, and the data of its program and libraries.
/// Even a private mapping of any other file shows what is written to that file.
fn private_memory(mappings: &[Mapping]) -> Vec<Range<u64>> {
    let is_private = |mapped: &&Mapping| {
        let name = mapped.path.to_string_lossy();
        let is_anonymous = ["", "[heap]", "[stack]"].contains(&&*name) || name.starts_with("[anon:");
        !mapped.is_shared()
            && (is_anonymous || mappings.iter().any(|code| code.is_code() && code.path == mapped.path))
    };
    mappings.iter().filter(is_private).map(|mapped| mapped.addresses.clone()).collect()
}

/// Gives nothing unless the instruction only computes, and is in a program or a library that cannot be written to. So
/// the vDSO, which reads the clock, is out.
fn decode(tracee: &Tracee, address: u64, factory: &mut InstructionInfoFactory) -> Option<Step> {
    let mapped = tracee.mappings.iter().find(|mapped| mapped.addresses.contains(&address))?;
    if !mapped.is_code() || mapped.is_shared() || mapped.permissions.contains('w') {
        return None;
    }
    let mut bytes = vec![0; LONGEST_INSTRUCTION.min(mapped.addresses.end - address) as usize];
    tracee.read(address, &mut bytes)?;
    step_of(Decoder::with_ip(64, &bytes, address, DecoderOptions::NONE).decode(), factory)
}

fn step_of(mut instruction: Instruction, factory: &mut InstructionInfoFactory) -> Option<Step> {
    let repeats = instruction.is_string_instruction()
        && (instruction.has_rep_prefix() || instruction.has_repne_prefix());
    instruction.set_has_rep_prefix(false);
    instruction.set_has_repne_prefix(false);
    let (memory, mnemonic) = (factory.info(&instruction).used_memory().to_vec(), instruction.mnemonic());
    let kinds = [instruction.op0_kind(), instruction.op1_kind()];
    let reaches_further = BIT_TESTS.contains(&mnemonic) && kinds == [OpKind::Memory, OpKind::Register];
    let only_computes = instruction.cpuid_features().iter().all(|feature| COMPUTING.contains(feature))
        && !matches!(instruction.flow_control(), FlowControl::Interrupt | FlowControl::Exception)
        && !instruction.is_privileged()
        && !NOT_FOR_STEPPING.contains(&mnemonic)
        // After a write to the stack segment, one step runs two instructions.
        && instruction.op0_register() != Register::SS
        && !reaches_further
        && memory.iter().all(|memory| memory.memory_size().size() > 0);
    only_computes.then_some(Step { memory, repeats })
}

/// The general registers, in the order of their numbers.
fn general(registers: &user_regs_struct) -> [u64; 16] {
    let user_regs_struct {
        rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, ..
    } = *registers;
    [rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15]
}

fn words(registers: &user_regs_struct) -> ([u64; 16], [u64; 10]) {
    let user_regs_struct { rip, eflags, fs_base, gs_base, cs, ss, ds, es, fs, gs, .. } = *registers;
    (general(registers), [rip, eflags & !FLAGS_OF_STEPPING, fs_base, gs_base, cs, ss, ds, es, fs, gs])
}

/// What a register adds to an address. A vector of addresses gives nothing.
fn value_of(register: Register, registers: &user_regs_struct) -> Option<u64> {
    match register {
        Register::FS => Some(registers.fs_base),
        Register::GS => Some(registers.gs_base),
        _ if register.is_segment_register() => Some(0),
        _ if register.is_gpr64() || register.is_gpr32() => Some(general(registers)[register.number()]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_with_any_input_but_registers_and_named_memory_ends_the_attempt() {
        let sizes = |bytes: &[u8]| {
            let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
            let step = step_of(instruction, &mut InstructionInfoFactory::new())?;
            Some(Vec::from_iter(step.memory.iter().map(|memory| memory.memory_size().size())))
        };
        let refused: [(&str, &[u8]); 18] = [
            ("syscall", b"\x0f\x05"),
            ("sysenter", b"\x0f\x34"),
            ("int 0x80", b"\xcd\x80"),
            ("int3", b"\xcc"),
            ("rdtsc", b"\x0f\x31"),
            ("rdtscp", b"\x0f\x01\xf9"),
            ("rdpmc", b"\x0f\x33"),
            ("rdrand", b"\x0f\xc7\xf0"),
            ("rdseed", b"\x0f\xc7\xf8"),
            ("rdpid", b"\xf3\x0f\xc7\xf8"),
            ("cpuid", b"\x0f\xa2"),
            ("lsl", b"\x0f\x03\xc0"),
            ("sgdt", b"\x0f\x01\x00"),
            ("xbegin", b"\xc7\xf8\0\0\0\0"),
            ("in", b"\xec"),
            ("pushf", b"\x9c"),
            ("mov ss", b"\x8e\xd0"),
            ("bt [rax], ecx", b"\x0f\xa3\x08"),
        ];
        refused.into_iter().for_each(|(name, bytes)| assert_eq!(sizes(bytes), None, "{name}"));
        let [push, rep_stosq, lea] = [&b"\xff\x30"[..], b"\xf3\x48\xab", b"\x48\x8d\x00"].map(sizes);
        assert_eq!((push, rep_stosq, lea), (Some(vec![8, 8]), Some(vec![8]), Some(vec![])));
    }
}
