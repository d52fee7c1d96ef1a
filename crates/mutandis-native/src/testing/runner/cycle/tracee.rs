//! One of the runner's descendants, stopped with `ptrace`. It goes on unchanged once this is dropped.

use std::fs::File;
use std::mem::zeroed;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use libc::{c_int, c_long, pid_t, user_regs_struct};

use crate::testing::runner::procfs::Mapping;

const GET_RSEQ_CONFIGURATION: c_long = 0x420f;
const NT_X86_XSTATE: usize = 0x202;
/// The kernel gives no more of the extended registers than the processor has.
const ROOM_FOR_EXTENDED_REGISTERS: usize = 1 << 15;
/// These bytes only say which parts the processor has had to save, which varies. The kernel fills in the other parts.
const PARTS_IN_USE: Range<usize> = 512..520;
/// A function may keep data this far below its stack pointer.
const RED_ZONE: u64 = 128;
const SYSCALL: [u8; 2] = [0x0f, 0x05];
/// `orig_rax` holds this unless the process is in a system call.
pub const NO_SYSTEM_CALL: u64 = u64::MAX;

pub struct Tracee {
    process: pid_t,
    memory: File,
    pub mappings: Vec<Mapping>,
    /// A signal that has arrived meanwhile, and that the process must still get.
    signal: c_int,
}

impl Tracee {
    pub fn stop(process: pid_t) -> Option<Self> {
        let memory = File::options().read(true).write(true).open(format!("/proc/{process}/mem")).ok()?;
        let mut tracee = Self { process, memory, mappings: Vec::new(), signal: 0 };
        tracee.request(libc::PTRACE_SEIZE as c_long, 0, 0)?;
        tracee.request(libc::PTRACE_INTERRUPT as c_long, 0, 0)?;
        tracee.await_stop(libc::SIGTRAP | libc::PTRACE_EVENT_STOP << 8)?;
        tracee.mappings = Mapping::all_of(process).ok()?;
        Some(tracee)
    }

    /// Where `data` is an address, it must be that of a live value of the type that the request expects.
    fn request(&self, request: c_long, address: usize, data: usize) -> Option<()> {
        // SAFETY: every caller in this file keeps to that.
        (unsafe { libc::syscall(libc::SYS_ptrace, request, self.process as c_long, address, data) } >= 0)
            .then_some(())
    }

    /// A process that has ended is not reaped here, so that the launcher still learns how it ended.
    fn await_stop(&mut self, expected: c_int) -> Option<()> {
        let options = libc::WEXITED | libc::WSTOPPED | libc::WNOWAIT | libc::__WALL;
        // SAFETY: all zeros is a valid `siginfo_t`, and the pointer is to that live value.
        let (code, status) = unsafe {
            let mut info: libc::siginfo_t = zeroed();
            libc::waitid(libc::P_PID, self.process as libc::id_t, &mut info, options);
            (info.si_code, info.si_status())
        };
        if code == libc::CLD_TRAPPED && status != expected && status >> 8 == 0 {
            self.signal = status;
        }
        (code == libc::CLD_TRAPPED && status == expected).then_some(())
    }

    /// Runs one instruction. It fails if a signal arrives.
    pub fn step(&mut self) -> Option<()> {
        self.request(libc::PTRACE_SINGLESTEP as c_long, 0, 0)?;
        self.await_stop(libc::SIGTRAP)
    }

    pub fn registers(&self) -> Option<user_regs_struct> {
        // SAFETY: all zeros is a valid set of registers.
        let mut registers: user_regs_struct = unsafe { zeroed() };
        self.request(libc::PTRACE_GETREGS as c_long, 0, &raw mut registers as usize).map(|()| registers)
    }

    fn set_registers(&self, registers: &user_regs_struct) -> Option<()> {
        self.request(libc::PTRACE_SETREGS as c_long, 0, &raw const *registers as usize)
    }

    /// The floating-point and vector registers, with their control words.
    pub fn extended_registers(&self) -> Option<Vec<u8>> {
        let mut bytes = vec![0u8; ROOM_FOR_EXTENDED_REGISTERS];
        let mut vector = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        self.request(libc::PTRACE_GETREGSET as c_long, NT_X86_XSTATE, &raw mut vector as usize)?;
        bytes[PARTS_IN_USE].fill(0);
        bytes.truncate(vector.iov_len);
        (bytes.len() < ROOM_FOR_EXTENDED_REGISTERS).then_some(bytes)
    }

    /// The memory in which the kernel tells the process which processor it is on.
    pub fn rseq_area(&self) -> Option<Range<u64>> {
        // The address comes first, and the length is the lower half of the second word.
        let mut words = [0u64; 3];
        self.request(GET_RSEQ_CONFIGURATION, size_of_val(&words), words.as_mut_ptr() as usize)?;
        Some(words[0]..words[0] + u64::from(words[1] as u32))
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.memory.read_exact_at(bytes, address).ok()
    }

    /// Whether `alarm` or `setitimer` has set a timer. Only the process itself can ask, so it is made to.
    pub fn has_a_timer(&mut self) -> Option<bool> {
        let vdso = self.mappings.iter().find(|mapped| mapped.path.as_os_str() == "[vdso]")?.addresses.clone();
        let mut code = vec![0; (vdso.end - vdso.start) as usize];
        self.read(vdso.start, &mut code)?;
        let (rip, saved) = (vdso.start + memchr::memmem::find(&code, &SYSCALL)? as u64, self.registers()?);
        let mut covered = [0; size_of::<libc::itimerval>()];
        let place = saved.rsp.checked_sub(RED_ZONE + covered.len() as u64)?;
        self.read(place, &mut covered)?;
        let mut is_set = |kind: c_int| {
            let (rax, rdi, mut timer) = (libc::SYS_getitimer as u64, kind as u64, covered);
            self.set_registers(&user_regs_struct {
                rip,
                rax,
                rdi,
                rsi: place,
                orig_rax: NO_SYSTEM_CALL,
                ..saved
            })?;
            self.step()?;
            self.read(place, &mut timer)?;
            (self.registers()?.rax == 0).then(|| timer.iter().any(|&byte| byte != 0))
        };
        let kinds = [libc::ITIMER_REAL, libc::ITIMER_VIRTUAL, libc::ITIMER_PROF];
        let has_one = kinds.into_iter().try_fold(false, |has_one, kind| Some(has_one | is_set(kind)?));
        self.set_registers(&saved).and(self.memory.write_all_at(&covered, place).ok()).and(has_one)
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        self.request(libc::PTRACE_DETACH as c_long, 0, self.signal as usize);
    }
}
