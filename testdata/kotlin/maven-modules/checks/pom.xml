<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>testdata</groupId><artifactId>parent</artifactId><version>1</version></parent>
  <artifactId>checks</artifactId>
  <dependencies>
    <dependency><groupId>testdata</groupId><artifactId>core</artifactId><version>1</version><scope>test</scope></dependency>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-api</artifactId><version>5.14.5</version><scope>test</scope></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-Dshop.region=north</argLine>
          <systemPropertyVariables><shop.currency>€</shop.currency></systemPropertyVariables>
          <environmentVariables><SHOP_NAME>corner shop</SHOP_NAME></environmentVariables>
          <excludedGroups>broken</excludedGroups>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
