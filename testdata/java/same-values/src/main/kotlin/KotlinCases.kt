class SameKotlinCondition : Case() {
    private val names = listOf("a")
    fun f(a: Int, b: Int): Any { if (a > 100 || names.isEmpty()) note(a); return b }
}

class SameKotlinSmartCast : Case() {
    fun f(a: Int, b: Int): Any { val o: Any = note(a); if (o is String) return o.length; return o }
}

class SameKotlinBoundary : Case() {
    fun f(a: Int, b: Int): Any = note(a).toLong() < 100
}

class SameKotlinArithmetic : Case() {
    fun f(a: Int, b: Int): Any = a + b.times(0)
}

class SameKotlinLogic : Case() {
    fun f(a: Int, b: Int): Any = note(a) == a && b == b
}

class SameKotlinZero : Case() {
    fun g(a: Long): Long = a - a
    fun f(a: Int, b: Int): Any = g(a.toLong())
}

class SameKotlinNull : Case() {
    fun g(text: String?): String? = text
    fun f(a: Int, b: Int): Any = g(null).toString()
}

class SameKotlinAssertion : Case() {
    fun g(text: String?): Any = text!!.length == 0
    fun f(a: Int, b: Int): Any = g(a.toString())
}

class SameKotlinBranch : Case() {
    fun f(a: Int, b: Int): Any = when { a == 100 -> b; else -> a }
}

class AssertionThatFails : Case() {
    fun g(text: String?): Any = text!!.length == 0
    fun f(a: Int, b: Int): Any = listOf(g("a"), runCatching { g(null) }.isFailure)
}

class GetterWithAnEffect : Case() {
    private val noisy: Int get() = note(0)
    fun g(): Int = noisy
    fun f(a: Int, b: Int): Any { if (noisy > 100) return a; return g() }
}

class DelegateWithAnEffect : Case() {
    fun f(a: Int, b: Int): Any { val late by lazy { note(a) }; if (late > 100) return a; return b }
}

class ReceiverThatHidesAField : Case() {
    private val count = 0
    inner class Other { val count: Int get() = note(0) }
    fun f(a: Int, b: Int): Any = with(Other()) { if (count > 100) a else b }
}

class OperatorsWithEffects : Case() {
    inner class Odd {
        operator fun compareTo(other: Long) = note(0)
        override fun equals(other: Any?) = note(1) == 0
    }
    fun f(a: Int, b: Int): Any { val odd = Odd(); val other = Odd(); if (odd == other) return a; return odd < 5 }
}

class KotlinSizeWithAnEffect : Case() {
    fun f(a: Int, b: Int): Any { val list = noisyList(); if (list.isEmpty()) return a; return b }
}

class ZeroAddedToAList : Case() {
    fun f(a: Int, b: Int): Any { val zero = a.times(0); val list = listOf(zero); return list + zero }
}

class KotlinNegativeZero : Case() {
    fun g(x: Double): Double = x
    fun <T : Comparable<T>> less(x: T, y: T) = x < y
    fun f(a: Int, b: Int): Any { val x = 0.0.unaryMinus(); val y = 0.0; return listOf(g(x), x + y, x < y, less(Double.NaN, Double.NaN)) }
}

class KotlinLogicThatSkipsAnEffect : Case() {
    fun f(a: Int, b: Int): Any = a < 100 && note(b) < 100
}
