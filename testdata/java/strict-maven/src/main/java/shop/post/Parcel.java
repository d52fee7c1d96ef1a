package shop.post;

import lombok.Builder;
import lombok.Value;

@Value
@Builder
public final class Parcel implements shop.Charge {
    public static final int HANDLING = 2 * 5;

    int grams;
    String label;
    @Builder.Default int layers = 2 * 2;

    public int postage(Tariff tariff) {
        return getGrams() * tariff.perGram();
    }

    public String doubledLabel() {
        return getLabel() + getLabel();
    }

    public static final class Tariff {
        public int perGram() {
            return 6 * 7;
        }
    }
}
