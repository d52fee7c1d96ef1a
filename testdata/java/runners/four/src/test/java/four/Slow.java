package four;

public interface Slow {}
