package __mutandis

/**
 * Holds the value of an original expression, or nothing when its mutant is on. The original fixes
 * [T], so a mutant of another type fails to compile instead of widening the program's types.
 */
public class Pin<out T>(@JvmField public val value: T) {
    public inline fun orElse(mutant: () -> @UnsafeVariance T): T = if (this !== empty) value else mutant()

    public companion object {
        @Suppress("UNCHECKED_CAST")
        @JvmField
        public val empty: Pin<Nothing> = Pin<Any?>(null) as Pin<Nothing>
    }
}
