package audiences;

final class Inliner {
    static int size() {
        return Constants.INLINED;
    }
}
