//! libclang, which is loaded at run time so that the other languages work without it.

use std::ffi::{CStr, CString, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use clang_sys::*;
use mutandis_core::{Error, IoContext, Result};

/// Loads it for this thread, and says where it is.
pub fn load() -> Result<PathBuf> {
    let missing = |message| {
        Error::input(message).help(
            "install libclang 12 or later, with `apt install libclang-dev` or `dnf install clang-libs`, \
             or set LIBCLANG_PATH to its folder",
        )
    };
    clang_sys::load().map_err(|_| missing("C and C++ are read with libclang, which cannot be found"))?;
    let library = get_library().filter(|_| clang_Cursor_getVarDeclInitializer::is_loaded());
    library.map(|library| library.path().to_owned()).ok_or_else(|| missing("the libclang here is too old"))
}

/// A parsed unit. It lives as long as the process, and so do its cursors.
pub struct Parsed(CXTranslationUnit);

impl Parsed {
    pub fn new(file: &Path, arguments: &[String]) -> Result<Self> {
        load()?;
        let name = CString::new(file.as_os_str().as_bytes()).cannot("parse", file)?;
        let arguments: Vec<CString> =
            arguments.iter().flat_map(|argument| CString::new(argument.as_str())).collect();
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let (count, options) = (pointers.len() as i32, CXTranslationUnit_KeepGoing);
        // SAFETY: the strings outlive the call, and `count` is the length of `pointers`.
        let unit = unsafe {
            let index = clang_createIndex(0, 0);
            clang_parseTranslationUnit(index, name.as_ptr(), pointers.as_ptr(), count, null_mut(), 0, options)
        };
        if unit.is_null() { Err(Error::unsupported("libclang cannot parse it")) } else { Ok(Self(unit)) }
    }

    pub fn root(&self) -> Cursor {
        // SAFETY: the unit is never freed.
        Cursor(unsafe { clang_getTranslationUnitCursor(self.0) })
    }

    /// Each with its offset.
    pub fn errors(&self) -> Vec<(usize, String)> {
        // SAFETY: the unit is never freed, and each index is below the count.
        unsafe {
            (0..clang_getNumDiagnostics(self.0))
                .map(|index| clang_getDiagnostic(self.0, index))
                .filter(|&own| clang_getDiagnosticSeverity(own) >= CXDiagnostic_Error)
                .map(|own| {
                    (offset(clang_getDiagnosticLocation(own)), owned(clang_getDiagnosticSpelling(own)))
                })
                .collect()
        }
    }
}

fn offset(location: CXSourceLocation) -> usize {
    let mut offset = 0;
    // SAFETY: libclang skips the null pointers, and the last one is to a live integer.
    unsafe { clang_getFileLocation(location, null_mut(), null_mut(), null_mut(), &mut offset) };
    offset as usize
}

fn owned(string: CXString) -> String {
    // SAFETY: the text is copied before it is freed.
    unsafe {
        let text =
            clang_getCString(string).as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned());
        clang_disposeString(string);
        text.unwrap_or_default()
    }
}

/// Every method is safe for any cursor of a unit that is never freed, and for the null cursor.
#[derive(Clone, Copy)]
pub struct Cursor(CXCursor);

impl Cursor {
    fn unless_null(cursor: CXCursor) -> Option<Self> {
        (unsafe { clang_Cursor_isNull(cursor) } == 0).then_some(Self(cursor))
    }

    pub fn kind(self) -> CXCursorKind {
        self.0.kind
    }

    pub fn is_expression(self) -> bool {
        unsafe { clang_isExpression(self.kind()) != 0 }
    }

    pub fn is_an_attribute(self) -> bool {
        unsafe { clang_isAttribute(self.kind()) != 0 }
    }

    pub fn is_invalid(self) -> bool {
        unsafe { clang_isInvalidDeclaration(self.0) != 0 }
    }

    pub fn name(self) -> String {
        owned(unsafe { clang_getCursorSpelling(self.0) })
    }

    pub fn extent(self) -> Range<usize> {
        unsafe {
            let extent = clang_getCursorExtent(self.0);
            offset(clang_getRangeStart(extent))..offset(clang_getRangeEnd(extent))
        }
    }

    /// The offset of a declaration's name.
    pub fn location(self) -> usize {
        offset(unsafe { clang_getCursorLocation(self.0) })
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn add(child: CXCursor, _: CXCursor, children: *mut c_void) -> CXChildVisitResult {
            // SAFETY: the pointer is to the vector below, which nothing else uses meanwhile.
            unsafe { &mut *children.cast::<Vec<Cursor>>() }.push(Cursor(child));
            CXChildVisit_Continue
        }
        let mut children: Vec<Self> = Vec::new();
        unsafe { clang_visitChildren(self.0, add, (&raw mut children).cast()) };
        children
    }

    pub fn referenced(self) -> Option<Self> {
        Self::unless_null(unsafe { clang_getCursorReferenced(self.0) })
    }

    /// The class or namespace that a declaration belongs to, wherever it is written.
    pub fn owner(self) -> Option<Self> {
        Self::unless_null(unsafe { clang_getCursorSemanticParent(self.0) })
    }

    pub fn initialiser(self) -> Option<Self> {
        Self::unless_null(unsafe { clang_Cursor_getVarDeclInitializer(self.0) })
    }

    /// Whether other units can name it.
    pub fn is_external(self) -> bool {
        unsafe { clang_getCursorLinkage(self.0) == CXLinkage_External }
    }

    pub fn is_variadic(self) -> bool {
        unsafe { clang_Cursor_isVariadic(self.0) != 0 }
    }

    pub fn is_static_variable(self) -> bool {
        unsafe { clang_Cursor_hasVarDeclGlobalStorage(self.0) == 1 }
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { clang_getCursorTLSKind(self.0) != CXTLS_None }
    }

    pub fn enumerator_value(self) -> Option<i64> {
        (self.kind() == CXCursor_EnumConstantDecl).then(|| unsafe { clang_getEnumConstantDeclValue(self.0) })
    }

    pub fn own_type(self) -> Type {
        Type(unsafe { clang_getCanonicalType(clang_getCursorType(self.0)) })
    }

    pub fn result_type(self) -> Type {
        Type(unsafe { clang_getCanonicalType(clang_getCursorResultType(self.0)) })
    }
}

#[derive(Clone, Copy)]
pub struct Type(CXType);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Boolean,
    Integer,
    Float,
    Enumeration,
    Pointer,
    Array,
    /// It depends on a template's arguments.
    Unknown,
    Other,
}

impl Type {
    #[allow(non_upper_case_globals)]
    pub fn class(self) -> Class {
        match self.0.kind {
            CXType_Bool => Class::Boolean,
            CXType_Char_U..=CXType_Int128 => Class::Integer,
            CXType_Float | CXType_Double | CXType_LongDouble | CXType_Float128 => Class::Float,
            CXType_Enum => Class::Enumeration,
            CXType_Pointer | CXType_NullPtr | CXType_MemberPointer => Class::Pointer,
            CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray => Class::Array,
            CXType_Dependent | CXType_Unexposed | CXType_Auto | CXType_Overload => Class::Unknown,
            _ => Class::Other,
        }
    }

    pub fn is_constant(self) -> bool {
        unsafe { clang_isConstQualifiedType(self.0) != 0 }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { clang_isVolatileQualifiedType(self.0) != 0 }
    }

    /// Whether it is a class, a structure or a union.
    pub fn is_record(self) -> bool {
        self.0.kind == CXType_Record
    }

    /// Whether no constructor gives it a value.
    pub fn is_plain_data(self) -> bool {
        unsafe { clang_isPODType(self.0) != 0 }
    }

    pub fn bits(self) -> u32 {
        u32::try_from(unsafe { clang_Type_getSizeOf(self.0) }).unwrap_or(0) * 8
    }

    pub fn is_unsigned(self) -> bool {
        (CXType_Char_U..=CXType_UInt128).contains(&self.0.kind)
    }

    /// What a pointer or a reference leads to.
    pub fn target(self) -> Self {
        Self(unsafe { clang_getPointeeType(self.0) })
    }

    pub fn declaration(self) -> Cursor {
        Cursor(unsafe { clang_getTypeDeclaration(self.0) })
    }

    /// For numbers, whether the two are one type but for `const`.
    pub fn is_like(self, other: Self) -> bool {
        self.0.kind == other.0.kind
    }

    pub fn name(self) -> String {
        owned(unsafe { clang_getTypeSpelling(self.0) })
    }
}
