package mutandis.state;

/** The instructions that the agents read or write. The numbers are those of the JVM specification, section 6.5. */
public final class Opcodes {
    public static final int ACONST_NULL = 0x01;
    public static final int ICONST_0 = 0x03;
    public static final int BIPUSH = 0x10;
    public static final int LDC_W = 0x13;
    public static final int ILOAD = 0x15;
    public static final int ALOAD = 0x19;
    public static final int ASTORE = 0x3a;
    public static final int AASTORE = 0x53;
    public static final int DUP = 0x59;
    public static final int IINC = 0x84;
    public static final int TABLESWITCH = 0xaa;
    public static final int LOOKUPSWITCH = 0xab;
    public static final int ARETURN = 0xb0;
    public static final int RETURN = 0xb1;
    public static final int GETSTATIC = 0xb2;
    public static final int PUTSTATIC = 0xb3;
    public static final int PUTFIELD = 0xb5;
    public static final int INVOKEVIRTUAL = 0xb6;
    public static final int INVOKESPECIAL = 0xb7;
    public static final int INVOKESTATIC = 0xb8;
    public static final int INVOKEINTERFACE = 0xb9;
    public static final int ANEWARRAY = 0xbd;
    public static final int CHECKCAST = 0xc0;
    public static final int WIDE = 0xc4;

    private Opcodes() {}
}
