package shop;

public sealed interface Charge permits shop.post.Parcel {
    static int taxed(int net) {
        return net * Integer.getInteger("shop.rate");
    }

    static int onlyInExcludedTests(int net) {
        return net * 2;
    }

    static int onlyInTaggedTests(int net) {
        return net * 3;
    }

    static int onlyInOneMethod(int net) {
        return net * 4;
    }
}
