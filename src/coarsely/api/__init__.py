"""The functions of the public interface. Each joins the layers below into one job."""
