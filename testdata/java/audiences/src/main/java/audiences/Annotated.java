package audiences;

@Size(Constants.ANNOTATED)
final class Annotated {}
